// What `secure-exec repl` does with the value of a session's call.

import { defineProperty, hasOwn } from "../core/intrinsics.ts";
import { native } from "../core/native.ts";
import { Transfer } from "../core/transfer.ts";
import { process, requireBuiltin } from "./loader.ts";
import { MODULE_NAMES } from "./modules/eval-names.ts";
import { defineGlobal } from "./properties.ts";

const { inspect } = requireBuiltin("internal/util/inspect");
const { getPrototypeOf } = Object;

/** A proxy can give itself as its own prototype. */
const MOST_PROTOTYPES = 100;

let lastValue: unknown;

/** Print the value of an entry as Node's REPL does, and keep it as `_`. */
export async function showValue(given: unknown, colors: boolean): Promise<void> {
  lastValue = await given;
  if (!hasOwn(globalThis, "_")) {
    const set = (value: unknown) => defineGlobal("_", value);
    defineProperty(globalThis, "_", { configurable: true, get: () => lastValue, set });
  }
  process.stdout.write(`${inspect(lastValue, { colors })}\n`);
  Transfer.readAhead(); // people fetch in one entry, and read the body in the next
}

/** The names that may follow `value` and a dot. */
export function namesOf(value: unknown): unknown[] {
  const names: unknown[] = value === globalThis ? [...MODULE_NAMES] : [];
  let holder = value === undefined || value === null ? null : Object(value);
  for (let depth = 0; holder && depth < MOST_PROTOTYPES; depth++, holder = getPrototypeOf(holder)) {
    for (const name of native.namedKeys(holder, false, false)) names.push(name);
  }
  return names;
}
