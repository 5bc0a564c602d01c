jest.retryTimes(2);
const log = [];
test("passes the third time", () => expect(log.push("flaky")).toBe(4));
test("runs before the retries", () => expect(log.push("steady")).toBe(2));
test("never passes", () => expect(1).toBe(2));
