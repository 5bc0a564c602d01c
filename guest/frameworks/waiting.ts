// Waiting in real time, whatever the tests have faked.

import type { Runtime } from "./contract.ts";

const MAX_CONCURRENT_TESTS = 5;
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return Object(value) === value && typeof (value as PromiseLike<unknown>).then === "function";
}

/** The outcome of `work`, or the error of `expired` if it takes more than `timeoutMs`. */
export async function within<T>(runtime: Runtime, timeoutMs: number, work: PromiseLike<T>, expired: () => unknown): Promise<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const cancel = runtime.later(() => reject(expired()), Math.min(Math.max(timeoutMs, 0), LONGEST_DELAY_MS));
  void forward(work, resolve, reject);
  try {
    return await promise;
  } finally {
    cancel();
  }
}

// `await` follows a promise's true state. Its `then` could be a candidate's own.
async function forward<T>(work: PromiseLike<T>, resolve: (value: T) => void, reject: (error: unknown) => void): Promise<void> {
  try {
    resolve(await work);
  } catch (error) {
    reject(error);
  }
}

export function sleep(runtime: Runtime, delayMs: number): Promise<void> {
  return new Promise((resolve) => runtime.later(resolve, delayMs));
}

/** Run `run`, which must not reject, on a few of `items` at a time. */
export async function runConcurrently<T>(items: T[], run: (item: T) => Promise<void>): Promise<void> {
  let next = 0;
  async function work(): Promise<void> {
    while (next < items.length) await run(items[next++]);
  }
  for (const worker of items.slice(0, MAX_CONCURRENT_TESTS).map(work)) await worker;
}
