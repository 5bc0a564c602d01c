afterAll(() => {
  throw new Error("hook");
});
test("keeps its verdict", () => {});
