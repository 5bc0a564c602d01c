// `expect.poll(read).not.toBe(1)` tries the chain on a new value from `read`, until it holds.

import { chai, recordAsyncExpect } from "@vitest/expect";
import type { Task } from "./task.ts";
import type { WaitFor, WaitOptions } from "./wait-for.ts";

export type PollOptions = WaitOptions & { message?: string };

export function poll(waitFor: WaitFor, task: Task, read: () => unknown, options: PollOptions, words: string[] = []): unknown {
  function check(...args: unknown[]): unknown {
    const holds = waitFor(async () => {
      let link: object = chai.expect(await read(), options.message);
      for (const word of words.slice(0, -1)) link = Reflect.get(link, word);
      await Reflect.apply(Reflect.get(link, words.at(-1)!), link, args);
    }, options);
    return recordAsyncExpect(task, holds, `expect.poll(assertion).${words.join(".")}()`, new Error("poll"));
  }
  return new Proxy(check, {
    get: (_, word) => (typeof word === "string" && word !== "then" ? poll(waitFor, task, read, options, [...words, word]) : undefined),
  });
}
