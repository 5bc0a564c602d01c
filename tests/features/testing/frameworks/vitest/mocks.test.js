import { afterEach, expect, test, vi } from "vitest";

afterEach(() => vi.useRealTimers().restoreAllMocks());

const double = vi.fn((a) => a * 2);
test("fn", async () => {
  double.mockResolvedValueOnce("first");
  expect([await double(1), double(2)]).toEqual(["first", 4]);
  expect(double).toHaveBeenNthCalledWith(2, expect.any(Number));
});
test("calls are forgotten between tests", () => expect(double).not.toHaveBeenCalled());
test("other arguments", () => {
  double(1);
  expect(double).toHaveBeenCalledWith(2);
});
test("a spy on a built-in", () => {
  vi.spyOn(Math, "random").mockReturnValue(2);
  expect(Math.random()).toBe(2);
});
test("it is restored", () => expect(Math.random()).toBeLessThan(1));
test("stubs", () => {
  vi.stubGlobal("stubbed", 1).stubGlobal("fetch", 2).stubEnv("STUBBED", "3");
  expect([stubbed, fetch, process.env.STUBBED]).toEqual([1, 2, "3"]);
  vi.unstubAllGlobals().unstubAllEnvs();
  expect([typeof stubbed, typeof fetch, process.env.STUBBED]).toEqual(["undefined", "function", undefined]);
});
test("fake timers", async () => {
  vi.useFakeTimers({ now: 1000 });
  const tick = vi.fn();
  setInterval(tick, 100);
  await vi.advanceTimersByTime(150).advanceTimersByTimeAsync(100);
  await new Promise(process.nextTick);
  expect([tick.mock.calls.length, Date.now(), vi.getTimerCount(), vi.isFakeTimers()]).toEqual([2, 1250, 1, true]);
});
test("only the date", async () => {
  vi.setSystemTime("2020-01-02");
  await new Promise((resolve) => setTimeout(resolve, 1));
  expect([new Date().getUTCFullYear(), vi.isFakeTimers()]).toEqual([2020, false]);
});
test("advancing real timers", () => vi.runAllTimers());
