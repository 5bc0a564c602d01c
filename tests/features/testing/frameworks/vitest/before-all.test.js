import { afterAll, beforeAll, describe, expect, test } from "vitest";

let isCleanedUp = false;
describe("beforeAll fails", () => {
  beforeAll(() => Promise.reject(new Error("hook")));
  afterAll(() => void (isCleanedUp = true));
  test("test", () => {});
});
test("afterAll ran", () => expect(isCleanedUp).toBe(true));
