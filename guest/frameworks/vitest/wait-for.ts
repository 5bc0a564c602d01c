// `vi.waitFor` and `vi.waitUntil`.

import type { FakeClock } from "../clock.ts";
import type { Runtime } from "../contract.ts";
import { sleep, within } from "../waiting.ts";

export interface WaitOptions {
  interval?: number;
  timeout?: number;
}

export type WaitFor = (attempt: () => unknown, options?: number | WaitOptions) => Promise<unknown>;

const NOT_YET = Symbol("not yet");

/** `fakeTimers` gives the clock to move on before each attempt, if timers are faked. */
export function waiters(runtime: Runtime, fakeTimers: () => FakeClock | undefined): { waitFor: WaitFor; waitUntil: WaitFor } {
  async function repeat(attempt: () => Promise<unknown>, options: number | WaitOptions, expired: () => unknown): Promise<unknown> {
    const { interval = 50, timeout = 1000 } = typeof options === "number" ? { timeout: options } : options;
    let isOver = false;
    async function keepTrying(): Promise<unknown> {
      while (!isOver) {
        fakeTimers()?.tick(interval);
        const result = await attempt();
        if (result !== NOT_YET) return result;
        await sleep(runtime, interval);
      }
      return undefined;
    }
    try {
      return await within(runtime, timeout, keepTrying(), expired);
    } finally {
      isOver = true;
    }
  }

  return {
    waitFor(attempt, options = {}) {
      let lastError: unknown = new Error("Timed out in waitFor!");
      const tolerantly = async () => {
        try {
          return await attempt();
        } catch (error) {
          lastError = error;
          return NOT_YET;
        }
      };
      return repeat(tolerantly, options, () => lastError);
    },
    waitUntil(attempt, options = {}) {
      const error = new Error("Timed out in waitUntil!");
      return repeat(async () => (await attempt()) || NOT_YET, options, () => error);
    },
  };
}
