describe("modes", () => {
  it("it", () => {});
  xit("xit", () => {});
  xtest("xtest", () => {});
  test.skip("skip", () => {});
  test.todo("todo");
  xdescribe("xdescribe", () => {
    describe("inner", () => test("test", () => {}));
  });
  test.failing("failing, and fails", () => expect(1).toBe(2));
  test.failing("failing, and passes", () => {});
  test("returns a value", () => 1);
  test("declares a test", () => {
    test("nested", () => {});
  });
  test("throws undefined", () => {
    throw undefined;
  });
  describe(class Named {}, () => test(7, () => {}));
});

describe("each", () => {
  test.each([[1, 2, 3], [2, 2, 5]])("%i + %i = %i", (a, b, sum) => expect(a + b).toBe(sum));
  test.each([{ a: "x", b: { c: [1] } }])("$a and $b.c, row $#", ({ a }) => expect(a).toBe("x"));
  test.each(["a", { b: 1 }, null])("%p is %#, 100%%", () => {});
  test.each([[{ a: 1 }, "b"]])("%j %s", (_a, _b, done) => void setTimeout(done, 1));
  test.each`
    word     | length
    ${"one"} | ${3}
    ${"two"} | ${4}
  `("$word has $length", ({ word, length }) => expect(word).toHaveLength(length));
  test.each([])("no rows", () => {});
  test.skip.each([1])("skipped %d", () => {});
  test.failing.each([1])("failing %d", (n) => expect(n).toBe(2));
  describe.each([1, 2])("group %d", (n) => test("is one", () => expect(n).toBe(1)));
});
