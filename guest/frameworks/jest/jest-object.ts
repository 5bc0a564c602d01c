// The `jest` object.

import { ModuleMocker } from "jest-mock";
import { type Clock, type FakeClock, timeControls } from "../clock.ts";
import type { Runtime } from "../contract.ts";
import { missing, refuse, sparingModules } from "../missing.ts";
import type { Settings } from "./runner.ts";

const MISSING = [
  "autoMockOff", "autoMockOn", "createMockFromModule", "deepUnmock", "disableAutomock", "doMock", "dontMock", "enableAutomock",
  "genMockFromModule", "getSeed", "isolateModules", "isolateModulesAsync", "mock", "onGenerateMock", "requireActual", "requireMock",
  "resetModules", "runAllImmediates", "setMock", "unmock", "unstable_mockModule", "unstable_unmockModule",
];

interface FakeTimersConfig {
  advanceTimers?: boolean | number;
  doNotFake?: string[];
  legacyFakeTimers?: boolean;
  now?: number | Date;
  timerLimit?: number;
}

export function createJestObject(runtime: Runtime, clock: Clock, settings: Settings): object {
  const mocker = new ModuleMocker(globalThis);
  const chained = <Args extends unknown[]>(act: (...args: Args) => unknown) => (...args: Args): object => {
    act(...args);
    return jest;
  };

  function fake(): FakeClock | undefined {
    if (!clock.fake) console.warn("A function to advance timers was called but the timers APIs are not replaced with fake timers. Call `jest.useFakeTimers()` in this test file.");
    return clock.fake;
  }

  function useFakeTimers(config: FakeTimersConfig | string = {}): void {
    const { advanceTimers, doNotFake = [], legacyFakeTimers, now, timerLimit } = typeof config === "string" ? ({ legacyFakeTimers: config === "legacy" } as FakeTimersConfig) : config;
    if (legacyFakeTimers) refuse(runtime, "jest.useFakeTimers({ legacyFakeTimers })");
    clock.install({
      now: now ?? clock.realTime(),
      toFake: clock.allBut(doNotFake),
      loopLimit: timerLimit || 100_000,
      shouldAdvanceTime: Boolean(advanceTimers),
      advanceTimeDelta: typeof advanceTimers === "number" ? advanceTimers : undefined,
    });
  }

  function retryTimes(retries: number, options: Pick<Settings, "waitBeforeRetry" | "retryImmediately"> & { entireDescribe?: boolean } = {}): void {
    if (options.entireDescribe) refuse(runtime, "jest.retryTimes(n, { entireDescribe })");
    Object.assign(settings, { retries, waitBeforeRetry: options.waitBeforeRetry, retryImmediately: options.retryImmediately });
  }

  const jest = {
    ...missing(runtime, "jest.", MISSING),
    fn: mocker.fn.bind(mocker),
    spyOn: sparingModules(runtime, "jest.spyOn", mocker.spyOn.bind(mocker)),
    replaceProperty: sparingModules(runtime, "jest.replaceProperty", mocker.replaceProperty.bind(mocker)),
    isMockFunction: mocker.isMockFunction.bind(mocker),
    mocked: mocker.mocked.bind(mocker),
    clearAllMocks: chained(() => mocker.clearAllMocks()),
    resetAllMocks: chained(() => mocker.resetAllMocks()),
    restoreAllMocks: chained(() => mocker.restoreAllMocks()),

    ...timeControls(fake, () => undefined),
    useFakeTimers: chained(useFakeTimers),
    useRealTimers: chained(() => clock.uninstall()),
    clearAllTimers: () => clock.fake?.reset(),
    setSystemTime: (time?: number | Date) => fake()?.setSystemTime(time),
    setTimerTickMode: chained((mode: Parameters<FakeClock["setTickMode"]>[0]) => fake()?.setTickMode(mode)),
    getRealSystemTime: () => clock.realTime(),
    now: () => clock.fake?.now ?? clock.realTime(),

    setTimeout: chained((timeoutMs: number) => (settings.timeoutMs = timeoutMs)),
    retryTimes: chained(retryTimes),
    isEnvironmentTornDown: () => false,
  };
  return jest;
}
