import { describe, expect, test, vi } from "vitest";

const never = () => new Promise(() => {});
test("a timeout", never, 10);
describe("a group's timeout", { timeout: 10 }, () => test("test", never));
test("busy past its timeout", { timeout: 10 }, () => {
  for (const end = Date.now() + 30; Date.now() < end; );
});

let attempts = 0;
test("passes the third time", { retry: 2 }, () => expect(++attempts).toBe(3));
test("never passes", { retry: 1 }, () => expect(1).toBe(2));
test("fails when repeated", { repeats: 1 }, () => expect(++attempts).toBe(4));

describe.concurrent("concurrent", { timeout: 4000 }, () => {
  const { promise, resolve } = Promise.withResolvers();
  test("waits for the next", async ({ expect }) => {
    expect.assertions(1);
    expect(await promise).toBe(1);
  });
  test("frees the last", ({ expect }) => expect(resolve(1)).toBeUndefined());
});

const counter = (count = 0) => () => ++count;
test("waitFor", (_, next = counter()) => vi.waitFor(() => expect(next()).toBe(3), { interval: 1, timeout: 4000 }));
test("waitFor in vain", () => vi.waitFor(() => expect(1).toBe(2), 10));
test("waitUntil", (_, next = counter()) => vi.waitUntil(() => next() === 3, { interval: 1, timeout: 4000 }));
test("poll", () => expect.poll(counter(), { interval: 1, timeout: 4000 }).not.toBeLessThan(3));
test("poll in vain", () => expect.poll(counter(), { timeout: 10 }).toBe(0));

vi.setConfig({ testTimeout: 10 });
test("the file's timeout", never);
