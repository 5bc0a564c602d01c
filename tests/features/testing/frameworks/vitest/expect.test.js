import { assert, expect, test } from "vitest";

expect.extend({
  toBeEven: (n) => ({ pass: n % 2 === 0, message: () => "parity" }),
  async toSettleAs(promise, value) {
    return { pass: this.equals(await promise, value), message: () => "other" };
  },
});

test("toEqual", () => expect({ a: [1, new Set([2])], b: undefined }).toEqual({ a: [1, new Set([2])] }));
test("toStrictEqual", () => expect({ b: undefined }).toStrictEqual({}));
test("toMatchObject", () => expect({ a: 1, b: 2 }).toMatchObject({ a: 2 }));
test("toThrow", () => expect(() => null.x).toThrowError(TypeError));
test("a failure that is expected", () => expect(() => expect(1).toBe(2)).toThrow("expected 1 to be 2"));
test("Vitest's own", () => expect(1).toBeOneOf([1, 2]).toSatisfy(Number.isInteger).toBeTypeOf("number"));
test("chai", () => expect({ a: [1] }).to.deep.equal({ a: [1] }).and.have.property("a").that.has.length.above(0));
test("chai, with an inner failure", () => expect({ a: 1, b: 2 }).to.not.include({ a: 1, b: 3 }));
test("a chai property", () => expect(1).to.be.true);
test("no such chai property", () => expect(1).to.be.one);
test("assert", () => assert.deepEqual([1], [1]));
test("assert, failing", () => assert(false));
test("unreachable", () => expect.unreachable());
test("asymmetric", () => expect({ a: [1, "xy"] }).toEqual(expect.objectContaining({ a: [expect.any(Number), expect.not.stringContaining("z")] })));
test("a literal matcher", () => expect([{ a: 3 }]).toEqual(expect.arrayContaining([{ a: { asymmetricMatch: (n) => n === 3 } }])));
test("extend", () => expect([2, 1]).toEqual([expect.toBeEven(), expect.not.toBeEven()]));
test("extend, failing", () => expect(1).toBeEven());
test("extend, async", () => expect(Promise.resolve(1)).toSettleAs(2));
test("resolves", () => expect(Promise.resolve(1)).resolves.not.toBe(2));
test("resolves, but rejects", () => expect(Promise.reject(1)).resolves.toBe(1));
test("rejects", () => expect(async () => null.x).rejects.toThrow(TypeError));
test("rejects, but resolves", () => expect(Promise.resolve(1)).rejects.toBe(1));
test("not awaited", () => void expect(Promise.resolve(1)).resolves.toBe(1));
let wentOn = false;
test("soft", () => {
  expect.soft(1).toBe(2);
  wentOn = true;
});
test("soft went on", () => expect.soft(wentOn).toBe(true));
test("soft, async", () => expect.soft(Promise.resolve(1)).resolves.toBe(2));
test("assertions", () => {
  expect.assertions(1);
  expect(1).toBe(1);
});
test("too few assertions", () => expect.assertions(1));
test("hasAssertions", () => expect.hasAssertions());
