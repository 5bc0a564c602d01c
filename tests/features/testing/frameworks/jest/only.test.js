import { describe, expect, test } from "@jest/globals";

const ran = [];
test("plain", () => {});
fit("fit", () => {});
describe("unfocused", () => {
  beforeAll(() => ran.push("hook"));
  test("plain", () => {});
});
fdescribe("focused", () => {
  test("plain", () => {});
  test.skip("skip", () => {});
  describe("inner", () => test("plain", () => {}));
});
describe.only("focused twice", () => {
  test("plain", () => {});
  test.only("only", () => expect(ran).toEqual([]));
  describe("inner", () => test("plain", () => {}));
});
describe.skip("skipped", () => test.only("only", () => {}));
