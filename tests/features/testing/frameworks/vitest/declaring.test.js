import { describe, expect, it, suite, test } from "vitest";

suite("modes", async () => {
  await new Promise((resolve) => setTimeout(resolve, 1));
  it(declaredLater, () => 1);
  test.skip("skip", () => {});
  test.todo("todo");
  test("no function");
  test("skip as an option", { skip: true }, () => {});
  test.skipIf(true)("skipIf", () => {});
  test.runIf(true)("runIf", () => {});
  describe.runIf(false)("runIf", () => test("test", () => {}));
  describe.todo("todo");
  test.fails("fails, and fails", () => expect(1).toBe(2));
  test.fails("fails, and passes", () => {});
  test("declares a test", () => test("nested", () => {}));
  test("skips itself", ({ skip }) => skip());
  test("does not skip itself", ({ skip }) => skip(false));
  test("done", (done) => done());
  test("its task", ({ task }) => expect([task.name, task.suite.name]).toEqual(["its task", "modes"]));
});
const declaredLater = "sees a later declaration";

describe("each", () => {
  test.each([[1, 2, 3], [2, 2, 5]])("%i + %i = %i", (a, b, sum) => expect(a + b).toBe(sum));
  test.each([{ a: "x", b: { c: [1] } }])("$a, $b.c and $d", ({ a }) => expect(a).toBe("x"));
  test.each(["a", { b: 1 }, null, [1, 2]])("%s is %# or %$", () => {});
  test.each([[{ a: 1 }, [2], 0.5]])("%j %o %f $1", () => {});
  test.each([[5, 6]])("%d%% of %d, $price", () => {});
  test.each([{ text: "long ".repeat(20), list: Array(30).fill(1) }])("$text $list", () => {});
  test.each`
    word     | length
    ${"one"} | ${3}
    ${"two"} | ${4}
  `("$word has $length", ({ word, length }) => expect(word).toHaveLength(length));
  test.for([[1, 2]])("for %i", (row, { expect }) => expect(row).toEqual([1, 2]));
  test.concurrent.skip.each([1])("skipped %d", () => {});
  describe.each([1, 2])("group %d", (n) => test("is one", () => expect(n).toBe(1)));
});
