// Finds the calls of what Node has and we lack, by looking at the very objects that a run would get.

import { unsupported } from "../core/errors.ts";
import { requireBuiltin } from "../node/loader.ts";
import { requirePublic } from "../node/modules/builtins.ts";
import { innerRefusals, refusedFeature } from "../node/refusal.ts";
import { type Guard, withGuards } from "./flow.ts";
import { placeOf, tell } from "./host.ts";
import type { Values } from "./values.ts";

const { isProxy } = requireBuiltin("internal/util/types");

/** Gives the modules and globals that were reported on. */
export function checkMembers(values: Values, guards: Guard[]): Set<string> {
  const reported = new Set<string>();
  for (const [api, calls] of values.callsOf) {
    const feature = featureOf(api);
    if (feature === undefined || values.apis.isReplaced(api)) continue;
    const [holder] = api.split(".");
    // `WebAssembly` passes for undefined, so code that asks for it first takes its fallback.
    const tests = rootOf(holder) ? [] : guards.filter(({ test }) => values.apis.of(test) === holder);
    for (const [{ node, callee }, around] of withGuards(calls, tests)) {
      if (around.length) continue;
      tell("check.finding", placeOf(callee, node), "ERR_UNSUPPORTED", unsupported(feature).message);
      reported.add(holder);
    }
  }
  return reported;
}

/** The globals that are refused, or have a member that is. */
export function globalsWithRefusals(): string[] {
  return Object.getOwnPropertyNames(globalThis).filter((name) => {
    const value = memberOf(globalThis, name);
    if (value === globalThis) return false;
    const members = isPlain(value) ? Object.getOwnPropertyNames(value) : [];
    return featureOf(name) ?? members.some((key) => refusedFeature(memberOf(value, key)));
  });
}

function featureOf(api: string): string | undefined {
  const [holder, ...keys] = api.split(".");
  let value = rootOf(holder);
  for (const [index, key] of keys.entries()) {
    const feature = typeof value === "object" && refusedFeature(value);
    if (feature) return [feature, ...keys.slice(index)].join("."); // all that is in it is refused too
    value = memberOf(value, key);
  }
  return refusedFeature(value) ?? innerRefusals.get(api.replace(/^node:/, ""));
}

function rootOf(name: string): unknown {
  return name.startsWith("node:") ? requirePublic(name.slice(5)) : memberOf(globalThis, name);
}

/** A getter or a proxy might call an op of a run, so neither is asked. */
function memberOf(value: unknown, key: string): unknown {
  return isPlain(value) ? Object.getOwnPropertyDescriptor(value, key)?.value : undefined;
}

function isPlain(value: unknown): value is object {
  return Object(value) === value && !isProxy(value);
}
