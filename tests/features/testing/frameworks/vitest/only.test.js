import { describe, test } from "vitest";

test("plain", () => {});
test("only as an option", { only: true }, () => {});
describe.only("focused", () => {
  test("plain", () => {});
  test.skip("skip", () => {});
  describe("inner", () => test("plain", () => {}));
});
describe.only("focused twice", () => {
  test("plain", () => {});
  test.only("only", () => {});
  describe("inner", () => test("plain", () => {}));
});
describe.skip("skipped", () => test.only("only", () => {}));
