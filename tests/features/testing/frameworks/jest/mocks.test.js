afterEach(() => jest.useRealTimers().restoreAllMocks());

test("fn", async () => {
  const mock = jest.fn((a) => a * 2).mockResolvedValueOnce("first");
  expect([await mock(1), mock(2)]).toEqual(["first", 4]);
  expect(mock).toHaveBeenNthCalledWith(2, expect.any(Number));
  jest.clearAllMocks();
  expect(mock).not.toHaveBeenCalled();
  jest.resetAllMocks();
  expect(mock(1)).toBeUndefined();
});
test("other arguments", () => {
  const mock = jest.fn();
  mock(1);
  expect(mock).toHaveBeenCalledWith(2);
});
test("spies on built-ins", () => {
  jest.spyOn(Math, "random").mockReturnValue(2);
  jest.spyOn(console, "log").mockImplementation();
  console.log(Math.random());
  expect(console.log).toHaveBeenCalledWith(2);
});
test("they are restored", () => expect(Math.random()).toBeLessThan(1));
test("replaceProperty", () => {
  jest.replaceProperty(process, "env", { A: "1" });
  expect(process.env.A).toBe("1");
});
test("fake timers", () => {
  jest.useFakeTimers({ now: 1000 });
  const [tick, soon] = [jest.fn(), jest.fn()];
  setInterval(tick, 100);
  process.nextTick(soon);
  jest.advanceTimersByTime(250);
  jest.advanceTimersToNextTimer();
  expect([tick.mock.calls.length, soon.mock.calls.length, Date.now(), performance.now(), jest.getTimerCount()]).toEqual([3, 1, 1300, 300, 1]);
  jest.setSystemTime(new Date("2020-01-02"));
  expect(new Date()).toEqual(new Date("2020-01-02"));
});
test("fake timers, async", async () => {
  jest.useFakeTimers();
  const sleep = () => new Promise((resolve) => setTimeout(resolve, 1e6));
  const end = jest.fn();
  void sleep().then(sleep).then(end);
  await jest.runAllTimersAsync();
  expect(end).toHaveBeenCalled();
});
test("a timeout is in real time", () => {
  jest.useFakeTimers();
  return new Promise((resolve) => setTimeout(resolve, 1));
}, 20);
test("real timers are back", (done) => void setTimeout(done, 1));
