// The callbacks that the tests have scheduled, and that have neither run nor been called off by them.
//
// Node's queues are shared, and a candidate has many ways to drop what waits there. Each leaves a callback owed.

import { apply, defineProperty } from "../core/intrinsics.ts";
import { type Callable, native } from "../core/native.ts";
import { primordials, process, requireBuiltin } from "../node/loader.ts";
import { suite } from "./record.ts";

const timers = requireBuiltin("timers");
const { kRefed } = requireBuiltin("internal/timers");

/** Each by its timer. A tick has none, and so stands for itself. */
export const owedCallbacks: Set<object> = new primordials.SafeSet();

/** Every way to clear or `unref` a timer writes to one of these keys. */
export function noteChangeByTests(timer: object, key: PropertyKey | undefined): void {
  if (key === "_destroyed" || key === kRefed) owedCallbacks.delete(timer);
}

for (const name of ["setTimeout", "setInterval", "setImmediate"]) {
  defineProperty(globalThis, name, { value: (timers[name] = owing(timers[name], name === "setInterval")) });
}
process.nextTick = owing(process.nextTick, false);

function owing(schedule: Callable, repeats: boolean): Callable {
  function scheduleOwed(...args: any[]): unknown {
    const { 0: callback } = args;
    const isOwed = suite.hasCandidate && typeof callback === "function" && native.isCalledByTests();
    if (!isOwed || native.isUnderCandidate()) return apply(schedule, undefined, args);
    args[0] = function (this: unknown, ...given: unknown[]) {
      if (!repeats) owedCallbacks.delete(debt);
      apply(callback, this, given);
    };
    const timer = apply(schedule, undefined, args);
    const debt = timer ?? args[0];
    owedCallbacks.add(debt);
    if (timer) native.guard(timer);
    return timer;
  }
  // Its name, and its form for `util.promisify`.
  const { prototype: _, ...members } = Object.getOwnPropertyDescriptors(schedule);
  return Object.defineProperties(scheduleOwed, members);
}
