// One call of a test's or a hook's function, which ends by returning, by settling a promise or by calling `done`.

import { stringify } from "jest-matcher-utils";
import type { Runtime } from "../contract.ts";
import type { Stopwatch } from "../stopwatch.ts";
import { errorAt, type Step } from "../tree.ts";
import { isThenable, within } from "../waiting.ts";

export interface Call {
  readonly kind: "test" | "hook";
  readonly step: Step;
  readonly timeoutMs: number;
  /** The `this` that a test shares with its hooks. */
  readonly context: object;
  /** While it waits for `done`, the way to stop waiting. */
  abandon?: () => void;
}

/** Gives a promise only if there is something to wait for, so most tests cost no timer. */
export function perform(runtime: Runtime, stopwatch: Stopwatch, call: Call): Promise<unknown> | undefined {
  const { kind, step, timeoutMs } = call;
  const takesDone = step.body.length > 0;
  const dueMs = stopwatch.lastMs + timeoutMs;
  let result = takesDone ? untilDone(call) : step.body.call(call.context);
  if (isGenerator(result)) result = drive(result);
  if (isThenable(result)) {
    const waitedFor = takesDone ? " while waiting for `done()` to be called" : "";
    const expired = () => errorAt(step, `Exceeded timeout of ${timeoutMs} ms for a ${kind}${waitedFor}.`);
    return within(runtime, dueMs - stopwatch.read(), result, expired);
  }
  if (kind === "test" && result !== undefined) {
    throw new Error(`test functions can only return Promise or undefined. Returned value: ${stringify(result)}`);
  }
  return undefined;
}

async function untilDone(call: Call): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<unknown>();
  let calls = 0;
  let isOver = false;
  call.abandon = () => resolve(undefined);
  const returned = call.step.body.call(call.context, (reason: unknown) => {
    calls++;
    const failure = reason ? asError(reason) : undefined;
    // An error that comes after the verdict is one that nothing caught.
    if (isOver && failure) void Promise.reject(failure);
    resolve(failure);
  });
  const failure = await promise;
  isOver = true;
  if (calls > 1) throw new Error("Expected done to be called once, but it was called multiple times.");
  if (calls > 0 && returned !== undefined) {
    throw new Error("Test functions cannot both take a 'done' callback and return something. Either use a 'done' callback, or return a promise.");
  }
  if (failure) throw failure;
}

function asError(reason: Partial<Error>): unknown {
  return reason.message && reason.stack ? reason : new Error(`Failed: ${stringify(reason)}`);
}

function isGenerator(value: unknown): value is Generator {
  return (value as Generator | undefined)?.[Symbol.toStringTag as never] === "Generator";
}

/** Jest treats `yield` in a test as `await`. */
async function drive(generator: Generator): Promise<void> {
  for (let step = generator.next(); !step.done; ) {
    step = await Promise.resolve(step.value).then((value) => generator.next(value), (error) => generator.throw(error));
  }
}
