expect.extend({
  toBeEven: (n) => ({ pass: n % 2 === 0, message: () => "parity" }),
  async toSettleAs(promise, value) {
    return { pass: this.equals(await promise, value), message: () => this.utils.printExpected(value) };
  },
});
const rejected = (reason) => Promise.reject(reason);

test("toEqual", () => expect({ a: [1, new Set([2])], b: undefined }).toEqual({ a: [1, new Set([2])] }));
test("toStrictEqual", () => expect({ b: undefined }).toStrictEqual({}));
test("not", () => expect(1).not.toBe(1));
test("toThrow", () => expect(() => null.x).toThrow(TypeError));
test("toThrow, another message", () => expect(() => JSON.parse("{")).toThrow("other"));
test("a failure that is expected", () => expect(() => expect(1).toBe(2)).toThrow(/Expected: 2/));
test("a matcher's misuse", () => expect("1").not.toBeGreaterThan(2));
test("two arguments", () => expect(1, "message").toBe(1));
test("asymmetric", () => expect({ a: [1, "xy"] }).toEqual(expect.objectContaining({ a: [expect.any(Number), expect.not.stringContaining("z")] })));
test("asymmetric on the actual side", () => expect(expect.any(Number)).toEqual(1));
test("a literal matcher", () => expect([{ a: 3 }]).toEqual(expect.arrayContaining([{ a: { asymmetricMatch: (n) => n === 3 } }])));
test("extend", () => expect(2).toBeEven());
test("extend, failing", () => expect(1).toBeEven());
test("extend, asymmetric", () => expect([2, 1]).toEqual([expect.toBeEven(), expect.not.toBeEven()]));
test("extend, async", () => expect(Promise.resolve(1)).toSettleAs(2));
test("resolves", () => expect(Promise.resolve(1)).resolves.not.toBe(2));
test("resolves, but rejects", () => expect(rejected(1)).resolves.toBe(1));
test("rejects", () => expect(async () => null.x).rejects.toThrow(TypeError));
test("rejects with no error", () => expect(rejected("text")).rejects.toThrow());
test("rejects, but resolves", () => expect(Promise.resolve(1)).rejects.toBe(1));
test("resolves with no promise", () => expect(1).resolves.toBe(1));
test("resolves, not thrown", () => expect(Promise.resolve(1)).resolves.not.toThrow());
test("assertions", () => {
  expect.assertions(1);
  expect(1).toBe(1);
});
test("too few assertions", () => expect.assertions(1));
test("hasAssertions", () => expect.hasAssertions());
test("its name", () => expect(expect.getState().currentTestName).toBe("its name"));
