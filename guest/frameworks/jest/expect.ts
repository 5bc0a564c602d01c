// Jest's `expect`. The matchers are the library's. Its own `expect(x)` makes six closures for each of them and
// an Error at every call, which would cost more than the rest of a small job. This one makes a single object.

import { AsymmetricMatcher, expect as library } from "expect";
import type { Runtime } from "../contract.ts";
import { missing } from "../missing.ts";
import { guardMatchers } from "../posing.ts";
import { match, matchers, type Subject } from "./match.ts";

const SNAPSHOT_MATCHERS = ["toMatchSnapshot", "toMatchInlineSnapshot", "toThrowErrorMatchingSnapshot", "toThrowErrorMatchingInlineSnapshot"];

/** The names that Jest had until version 30. */
const OLDER_NAMES = {
  lastCalledWith: "toHaveBeenLastCalledWith",
  lastReturnedWith: "toHaveLastReturnedWith",
  nthCalledWith: "toHaveBeenNthCalledWith",
  nthReturnedWith: "toHaveNthReturnedWith",
  toBeCalled: "toHaveBeenCalled",
  toBeCalledTimes: "toHaveBeenCalledTimes",
  toBeCalledWith: "toHaveBeenCalledWith",
  toReturn: "toHaveReturned",
  toReturnTimes: "toHaveReturnedTimes",
  toReturnWith: "toHaveReturnedWith",
  toThrowError: "toThrow",
};

export function createExpect(runtime: Runtime) {
  guardMatchers(runtime, AsymmetricMatcher);

  class Expectation {
    readonly #subject: Subject;

    constructor(actual: unknown, promise: Subject["promise"], isNot: boolean) {
      this.#subject = { actual, promise, isNot };
    }

    get not(): Expectation | undefined {
      const { actual, promise, isNot } = this.#subject;
      return isNot ? undefined : new Expectation(actual, promise, true);
    }

    get resolves(): Expectation | undefined {
      return this.#awaiting("resolves");
    }

    get rejects(): Expectation | undefined {
      return this.#awaiting("rejects");
    }

    #awaiting(outcome: Subject["promise"]): Expectation | undefined {
      const { actual, promise, isNot } = this.#subject;
      return promise || isNot ? undefined : new Expectation(actual, outcome, false);
    }

    static offer(name: string, matcherName = name): void {
      Object.defineProperty(this.prototype, name, {
        configurable: true,
        get(this: Expectation) {
          const subject = this.#subject;
          return function entry(...args: unknown[]): unknown {
            return match(runtime, subject, { name: matcherName, matcher: matchers[matcherName], args, entry });
          };
        },
      });
    }
  }

  function expect(actual: unknown, ...rest: unknown[]): Expectation {
    if (rest.length > 0) throw new Error("Expect takes at most one argument.");
    return new Expectation(actual, "", false);
  }

  function extend(added: Parameters<typeof library.extend>[0]): void {
    library.extend(added);
    for (const name of Object.keys(added)) {
      Expectation.offer(name);
      Reflect.set(expect, name, Reflect.get(library, name));
    }
  }

  for (const name of Object.keys(matchers)) Expectation.offer(name);
  for (const [older, name] of Object.entries(OLDER_NAMES)) Expectation.offer(older, name);
  Object.assign(Expectation.prototype, missing(runtime, "expect().", SNAPSHOT_MATCHERS));
  Object.assign(library.not, missing(runtime, "expect.not.", SNAPSHOT_MATCHERS));
  return Object.assign(expect, library, { extend }, missing(runtime, "expect.", ["addSnapshotSerializer", ...SNAPSHOT_MATCHERS]));
}
