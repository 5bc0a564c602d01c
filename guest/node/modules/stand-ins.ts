// Built-in modules that we lack. Packages often import what they never call, so only a use throws.

import { unsupported } from "../../core/errors.ts";
import { requireBuiltin } from "../loader.ts";
import { markRefused, refusal } from "../refusal.ts";

const { markAsUncloneable } = requireBuiltin("internal/worker/js_transferable");
const { isMarkedAsUntransferable, markAsUntransferable } = requireBuiltin("internal/buffer");
const globals = globalThis as Record<string, unknown>;

/** What has a true answer even so. Packages ask these questions as they load. */
const ANSWERS: Record<string, (() => object) | undefined> = {
  cluster: () => ({ isMaster: true, isPrimary: true, isWorker: false }),
  worker_threads: () => ({
    MessageChannel: globals.MessageChannel,
    MessagePort: globals.MessagePort,
    isInternalThread: false,
    isMainThread: true,
    isMarkedAsUntransferable,
    markAsUncloneable,
    markAsUntransferable,
    parentPort: null,
    threadId: 0,
    workerData: null,
  }),
};

/** `kinds` holds the `typeof` of each of the module's exports in Node. */
export function standIns(id: string, kinds: Record<string, string>): Record<string, unknown> {
  const exports: Record<string, unknown> = {};
  for (const [name, kind] of Object.entries(kinds)) {
    const feature = `node:${id}'s ${name}`;
    if (kind === "undefined") exports[name] = undefined;
    else exports[name] = kind === "function" ? refusal(feature, name) : markRefused(objectStandIn(feature), feature);
  }
  return Object.assign(exports, ANSWERS[id]?.());
}

/** The members of a module that work, though the module is a stand-in. */
export function answeredMembers(id: string): string[] {
  return Object.keys(ANSWERS[id]?.() ?? {});
}

/** Its members can be taken, as in `const { lookup } = dns.promises`. To call, list or convert one throws. */
function objectStandIn(feature: string, target: object = {}): object {
  const refuse = (): never => {
    throw unsupported(feature);
  };
  return new Proxy(target, {
    apply: refuse,
    construct: refuse,
    has: refuse,
    ownKeys: refuse,
    get(_, key) {
      if (key === Symbol.toPrimitive || key === Symbol.iterator || key === "toJSON") return refuse;
      if (typeof key === "symbol" || key === "then" || key === "prototype") return Reflect.get(target, key);
      return objectStandIn(`${feature}.${key}`, function member() {});
    },
  });
}
