import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFailed, onTestFinished, test } from "vitest";

const log = [];
const note = (text) => () => void log.push(text);
const fail = () => {
  throw new Error("hook");
};

describe("order", () => {
  beforeAll(() => note("undo beforeAll"));
  afterAll(note("afterAll 1"));
  afterAll(note("afterAll 2"));
  beforeEach(async () => note("undo beforeEach"));
  afterEach(note("afterEach 1"));
  afterEach(note("afterEach 2"));
  describe("inner", () => {
    beforeEach((context) => void (context.shared = "inner beforeEach"));
    afterEach(note("inner afterEach"));
    test("runs", ({ shared }) => {
      log.push(shared);
      onTestFinished(note("finished"));
      onTestFailed(note("failed"));
    });
  });
});
test("the order", () => {
  expect(log.splice(0).join()).toBe("inner beforeEach,inner afterEach,afterEach 2,afterEach 1,undo beforeEach,finished,afterAll 2,afterAll 1,undo beforeAll");
});

describe("beforeEach fails", () => {
  beforeEach(({ onTestFailed }) => onTestFailed(note("failed")));
  beforeEach(fail);
  beforeEach(note("beforeEach"));
  afterEach(note("afterEach 1"));
  afterEach(fail);
  afterEach(note("afterEach 2"));
  test("test", note("test"));
});
test("what ran after beforeEach failed", () => expect(log.splice(0).join()).toBe("afterEach 2,failed"));

describe("a slow hook", () => {
  beforeEach(() => new Promise(() => {}), 10);
  test("test", () => {});
});
