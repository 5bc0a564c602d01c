// `expect.poll(read).not.toBe(1)` tries the chain on a new value from `read`, until it holds.

import { chai, recordAsyncExpect } from "@vitest/expect";
import type { Runtime } from "../contract.ts";
import { refuse } from "../missing.ts";
import type { Task } from "./task.ts";
import type { WaitFor, WaitOptions } from "./wait-for.ts";
import { isMethod } from "./watch.ts";

export type PollOptions = WaitOptions & { message?: string };

/** The words of chai's that check nothing. Any other that is no method, such as `.true`, would never be tried. */
const LINKS = new Set("all also and any at be been but deep does has have is nested not of ordered own same still that to which with".split(" "));

export function poll(runtime: Runtime, waitFor: WaitFor, task: Task, read: () => unknown, options: PollOptions): unknown {
  function check(words: string[], args: unknown[]): unknown {
    const holds = waitFor(async () => {
      let link: object = chai.expect(await read(), options.message);
      for (const word of words.slice(0, -1)) link = Reflect.get(link, word);
      await Reflect.apply(Reflect.get(link, words.at(-1)!), link, args);
    }, options);
    return recordAsyncExpect(task, holds, `expect.poll(assertion).${words.join(".")}()`, new Error("poll"));
  }

  function chainOf(words: string[]): unknown {
    return new Proxy((...args: unknown[]) => check(words, args), {
      get(_, word) {
        if (typeof word !== "string" || word === "then") return undefined;
        const canBePolled = LINKS.has(word) || (isMethod(word) && !/throw/i.test(word));
        return canBePolled ? chainOf([...words, word]) : refuse(runtime, `expect.poll() with .${word}`);
      },
    });
  }
  return chainOf([]);
}
