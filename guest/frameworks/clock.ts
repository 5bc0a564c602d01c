// The fake timers that `jest` and `vi` share.

import { type Clock as FakeClock, type Config, withGlobal } from "@sinonjs/fake-timers";
import type { Runtime } from "./contract.ts";

export type { Config as ClockConfig, FakeClock };

export class Clock {
  /** The clock that stands in for the real one, if any does. */
  fake: FakeClock | undefined;
  private library: ReturnType<typeof withGlobal> | undefined;
  private readonly realDate = Date;

  constructor(private readonly runtime: Runtime) {}

  /** The names of all that can be faked, but for `kept`. */
  allBut(kept: readonly string[]): Config["toFake"] {
    return Object.keys(this.timers().timers).filter((name) => !kept.includes(name)) as Config["toFake"];
  }

  install(config: Config): void {
    this.uninstall();
    this.fake = this.timers().install({ shouldClearNativeTimers: true, ignoreMissingTimers: true, ...config });
  }

  uninstall(): void {
    this.fake?.uninstall();
    this.fake = undefined;
  }

  realTime(): number {
    return this.realDate.now();
  }

  // `withGlobal` sets a timer, so it cannot be called while the snapshot is made.
  private timers(): ReturnType<typeof withGlobal> {
    return (this.library ??= withGlobal(this.runtime.global));
  }
}

/** The ways to move time that both tools have. `fake` gives the clock, and each way gives `result()`. */
export function timeControls(fake: () => FakeClock | undefined, result: () => unknown) {
  const now = <Args extends unknown[]>(move: (clock: FakeClock, ...args: Args) => unknown) => (...args: Args) => {
    const clock = fake();
    if (clock) move(clock, ...args);
    return result();
  };
  const soon = <Args extends unknown[]>(move: (clock: FakeClock, ...args: Args) => unknown) => async (...args: Args) => {
    const clock = fake();
    if (clock) await move(clock, ...args);
    return result();
  };
  return {
    advanceTimersByTime: now((clock, ms: number) => clock.tick(ms)),
    advanceTimersByTimeAsync: soon((clock, ms: number) => clock.tickAsync(ms)),
    advanceTimersToNextFrame: now((clock) => clock.runToFrame()),
    advanceTimersToNextTimer: now(toNextTimer),
    advanceTimersToNextTimerAsync: soon(toNextTimerAsync),
    runAllTicks: now((clock) => clock.runMicrotasks()),
    runAllTimers: now((clock) => clock.runAll()),
    runAllTimersAsync: soon((clock) => clock.runAllAsync()),
    runOnlyPendingTimers: now((clock) => clock.runToLast()),
    runOnlyPendingTimersAsync: soon((clock) => clock.runToLastAsync()),
    getTimerCount: () => fake()?.countTimers() ?? 0,
  };
}

// The tick of 0 fires the other timers that are due at the same moment.
function toNextTimer(clock: FakeClock, steps = 1): void {
  for (let step = 0; step < steps && clock.countTimers() > 0; step++) {
    clock.next();
    clock.tick(0);
  }
}

async function toNextTimerAsync(clock: FakeClock, steps = 1): Promise<void> {
  for (let step = 0; step < steps; step++) {
    await clock.nextAsync();
    await clock.tickAsync(0);
    if (clock.countTimers() === 0) return;
  }
}
