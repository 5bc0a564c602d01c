// The `vi` object.

import { clearAllMocks, fn, isMockFunction, resetAllMocks, restoreAllMocks, spyOn } from "@vitest/spy";
import { type Clock, type ClockConfig, type FakeClock, timeControls } from "../clock.ts";
import type { Runtime } from "../contract.ts";
import { missing, refuse, sparingModules } from "../missing.ts";
import { NO_TIMEOUTS, type Timeouts } from "./collector.ts";
import { asVariable } from "./env.ts";
import { type WaitFor, waiters } from "./wait-for.ts";

const MISSING = [
  "doMock", "doUnmock", "dynamicImportSettled", "hoisted", "importActual", "importMock", "isWhenChain", "mock", "mockObject",
  "resetModules", "unmock", "when",
];

export function createVi(runtime: Runtime, clock: Clock, timeouts: Timeouts): { vi: object; waitFor: WaitFor } {
  const chained = <Args extends unknown[]>(act: (...args: Args) => unknown) => (...args: Args): object => {
    act(...args);
    return vi;
  };

  /** `setSystemTime` with real timers installs a clock that fakes only the date. */
  let dateOnly: FakeClock | undefined;
  const fakeTimers = () => (clock.fake === dateOnly ? undefined : clock.fake);

  function fake(): FakeClock {
    const timers = fakeTimers();
    if (timers) return timers;
    throw new Error("A function to advance timers was called but the timers APIs are not mocked. Call `vi.useFakeTimers()` in the test file first.");
  }

  function useFakeTimers({ toNotFake = [], ...config }: ClockConfig = {}): void {
    const toFake = clock.allBut(["nextTick", "queueMicrotask", ...toNotFake]);
    clock.install({ now: clock.fake?.now ?? clock.realTime(), loopLimit: 10_000, toFake, ...config });
  }

  function setSystemTime(time: string | number | Date = clock.realTime()): void {
    const now = new Date(time).getTime();
    if (clock.fake) return clock.fake.setSystemTime(now);
    clock.install({ now, toFake: ["Date"] });
    dateOnly = clock.fake;
  }

  function setTimerTickMode(mode: "manual" | "nextTimerAsync" | "interval", delta?: number): void {
    fake().setTickMode(mode === "interval" ? { mode, delta } : { mode: mode === "nextTimerAsync" ? "nextAsync" : mode });
  }

  function setConfig(config: Partial<Timeouts>): void {
    for (const key of Object.keys(config)) if (!Object.hasOwn(timeouts, key)) refuse(runtime, `vi.setConfig({ ${key} })`);
    Object.assign(timeouts, config);
  }

  const globals = new Stubs(() => runtime.global);
  const environment = new Stubs(() => runtime.global.process.env);
  const waiting = waiters(runtime, fakeTimers);
  const vi: object = {
    ...missing(runtime, "vi.", MISSING),
    fn,
    spyOn: sparingModules(runtime, "vi.spyOn", spyOn),
    isMockFunction,
    mocked: (mock: unknown) => mock,
    defineHelper: (helper: unknown) => helper,
    clearAllMocks: chained(clearAllMocks),
    resetAllMocks: chained(resetAllMocks),
    restoreAllMocks: chained(restoreAllMocks),

    ...timeControls(fake, () => vi),
    ...waiting,
    useFakeTimers: chained(useFakeTimers),
    useRealTimers: chained(() => clock.uninstall()),
    isFakeTimers: () => fakeTimers() !== undefined,
    clearAllTimers: chained(() => fakeTimers()?.reset()),
    setSystemTime: chained(setSystemTime),
    setTimerTickMode: chained(setTimerTickMode),
    getMockedSystemTime: () => (clock.fake ? new Date(clock.fake.now) : null),
    getRealSystemTime: () => clock.realTime(),

    stubGlobal: chained((name: PropertyKey, value: unknown) => globals.set(name, value)),
    stubEnv: chained((name: string, value: unknown) => (value === undefined ? environment.remove(name) : environment.set(name, asVariable(name, value)))),
    unstubAllGlobals: chained(() => globals.restore()),
    unstubAllEnvs: chained(() => environment.restore()),
    setConfig,
    resetConfig: () => setConfig(NO_TIMEOUTS),
  };
  return { vi, waitFor: waiting.waitFor };
}

/** Changes to an object's properties that can be undone. */
class Stubs {
  private readonly originals = new Map<PropertyKey, PropertyDescriptor | undefined>();

  constructor(private readonly target: () => object) {}

  set(name: PropertyKey, value: unknown): void {
    this.remember(name);
    Object.defineProperty(this.target(), name, { value, writable: true, configurable: true, enumerable: true });
  }

  remove(name: PropertyKey): void {
    this.remember(name);
    Reflect.deleteProperty(this.target(), name);
  }

  restore(): void {
    for (const [name, original] of this.originals) {
      if (original) Object.defineProperty(this.target(), name, original);
      else Reflect.deleteProperty(this.target(), name);
    }
    this.originals.clear();
  }

  private remember(name: PropertyKey): void {
    if (!this.originals.has(name)) this.originals.set(name, Object.getOwnPropertyDescriptor(this.target(), name));
  }
}
