// Tells the runtime of each assertion that chai makes for a test. Assertions use one another, and some expect an
// inner one to fail, so those that chai makes for itself do not count.

import { chai } from "@vitest/expect";
import type { Runtime } from "../contract.ts";
import { withExpected } from "../posing.ts";
import type { Callback } from "../tree.ts";
import { isThenable } from "../waiting.ts";
import { placeAt } from "./explain.ts";

type Prototype = Record<string, Callback> & { __methods: Record<string, { method: Callback }> };

const NO_ASSERTIONS = ["constructor", "withContext", "withTest", "_obj", "__methods"];
const prototype = chai.Assertion.prototype as unknown as Prototype;
const { flag } = chai.util;

export class ChaiWatch {
  /** chai's `assert`, watched. */
  readonly assert: typeof chai.assert;
  /** How many watched calls are under way. */
  private depth = 0;
  private checks = 0;

  constructor(private readonly runtime: Runtime) {
    const { assert } = prototype;
    const count = () => this.checks++;
    prototype.assert = function (this: unknown, ...args: unknown[]) {
      count();
      return assert.apply(this, args);
    };
    for (const name of Object.getOwnPropertyNames(prototype)) if (!NO_ASSERTIONS.includes(name)) this.watch(name);
    for (const [name, check] of Object.entries(chai.assert)) Reflect.set(chai.assert, name, this.watched(check, "function"));
    chai.expect.fail = this.watched(chai.expect.fail, "function") as never;
    this.assert = Object.assign(this.watched(chai.assert, "function"), chai.assert);
  }

  /** Start an assertion of a test's. It may be inside another, as in the callback of `toThrow`. */
  begin(value: unknown, message: string | undefined): Chai.Assertion {
    const assertion = chai.expect(value, message);
    if (this.depth > 0) flag(assertion, "depth", this.depth);
    return assertion;
  }

  /** Watch a member of chai's assertions. */
  watch(name: string): void {
    const { get } = Object.getOwnPropertyDescriptor(prototype, name)!;
    if (Object.hasOwn(prototype.__methods, name)) {
      prototype.__methods[name].method = this.watched(prototype.__methods[name].method, "method");
    } else if (get) {
      const getter = name === "resolves" || name === "rejects" ? this.withOwnPromise(get, name) : get;
      Object.defineProperty(prototype, name, { get: this.watched(getter, "getter") });
    } else {
      prototype[name] = this.watched(prototype[name], "method");
    }
  }

  private watched(check: Callback, kind: "function" | "method" | "getter"): Callback {
    const run = (assertion: object, args: unknown[]): unknown => {
      if (kind !== "function" && this.depth > 0 && this.depth > (flag(assertion, "depth") ?? 0)) return check.apply(assertion, args);
      const checksBefore = this.checks;
      let result;
      this.depth++;
      try {
        result = withExpected(args, () => check.apply(assertion, args));
      } catch (error) {
        if (error instanceof chai.AssertionError) Error.captureStackTrace(error, entry);
        this.runtime.noteFailed(error);
        throw error;
      } finally {
        this.depth--;
      }
      if (result instanceof Promise) return result.then(() => this.runtime.notePassed(), this.rethrowLater());
      // A getter may be a mere word, such as `.to`.
      if (kind !== "getter" || this.checks > checksBefore) this.runtime.notePassed();
      return result;
    };
    function entry(this: object, ...args: unknown[]): unknown {
      return run(this, args);
    }
    return entry;
  }

  /** `resolves` and `rejects` call the `then` of their promise, and a candidate's could skip the matcher. */
  private withOwnPromise(getter: Callback, name: "resolves" | "rejects"): Callback {
    const rethrowLater = () => this.rethrowLater();
    return function (this: Chai.Assertion) {
      const given: unknown = flag(this, "object");
      const promise: unknown = name === "rejects" && typeof given === "function" ? given() : given;
      if (isThenable(promise)) flag(this, "object", following(promise, rethrowLater()));
      else if (promise !== given) flag(this, "object", () => promise);
      return getter.call(this);
    };
  }

  /** What to do with the failure of the matcher that is being called, if it comes later. */
  private rethrowLater(): (error: unknown) => never {
    const place = new Error();
    return (error) => {
      placeAt(place, error);
      this.runtime.noteFailed(error);
      throw error;
    };
  }
}

/** Whether chai's assertions have a member of this name that can be called. */
export function isMethod(name: string): boolean {
  return Object.hasOwn(prototype.__methods, name) || typeof Object.getOwnPropertyDescriptor(prototype, name)?.value === "function";
}

/** A promise that settles as `promise` does, and shows `onFailure` what its callbacks throw. */
function following(promise: PromiseLike<unknown>, onFailure: (error: unknown) => never): Promise<unknown> {
  const own = (async () => await promise)();
  const then = own.then.bind(own);
  // oxlint-disable-next-line unicorn/no-thenable -- it is a promise
  return Object.assign(own, { then: (...callbacks: Parameters<typeof then>) => then(...callbacks).catch(onFailure) });
}
