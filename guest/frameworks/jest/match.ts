// One use of one of Jest's matchers.

import { equals, isError, iterableEquality, subsetEquality } from "@jest/expect-utils";
import { JestAssertionError, expect as library } from "expect";
import * as matcherUtils from "jest-matcher-utils";
import type { Runtime } from "../contract.ts";
import { withExpected } from "../posing.ts";
import type { Callback } from "../tree.ts";
import { isThenable } from "../waiting.ts";

type Matcher = (this: object, actual: unknown, ...args: unknown[]) => unknown;

/** All that comes before the matcher in `expect(actual).resolves.not.toBe(1)`. */
export interface Subject {
  readonly actual: unknown;
  readonly promise: "" | "resolves" | "rejects";
  readonly isNot: boolean;
}

interface Use {
  readonly name: string;
  readonly matcher: Matcher;
  readonly args: unknown[];
  /** The function that the test called. A failure's stack starts at its caller. */
  readonly entry: Callback;
}

interface Result {
  readonly pass: boolean;
  readonly message?: string | (() => string);
}

interface Registry {
  readonly matchers: Record<string, Matcher>;
  readonly customEqualityTesters: unknown[];
}

export const { matchers, customEqualityTesters } = Reflect.get(globalThis, Symbol.for("$$jest-matchers-object")) as Registry;
const state = library.getState();
const utils = { ...matcherUtils, iterableEquality, subsetEquality };
const sharedContext = Object.assign(Object.create(state) as object, { customTesters: customEqualityTesters, equals, utils });

export function match(runtime: Runtime, subject: Subject, use: Use): Promise<void> | undefined {
  let pending;
  try {
    pending = subject.promise ? matchSettled(subject, use, promiseOf(subject, use), failureAt(use)) : matchNow(subject, use, subject.actual);
  } catch (error) {
    runtime.noteFailed(error);
    throw error;
  }
  if (pending) return noteWhenSettled(runtime, pending);
  runtime.notePassed();
  return undefined;
}

async function noteWhenSettled(runtime: Runtime, pending: Promise<void>): Promise<void> {
  try {
    await pending;
  } catch (error) {
    runtime.noteFailed(error);
    throw error;
  }
  runtime.notePassed();
}

/** `failure` is the error to throw, if it had to be made earlier for its stack to show the test. */
function matchNow(subject: Subject, use: Use, actual: unknown, failure?: JestAssertionError): Promise<void> | undefined {
  let throws = true;
  const context = { __proto__: sharedContext, isNot: subject.isNot, promise: subject.promise, dontThrow: () => (throws = false) };
  const result = withExpected(use.args, () => use.matcher.call(context, actual, ...use.args));

  function conclude(outcome: unknown): undefined {
    const { pass, message } = checkResult(outcome);
    state.assertionCalls++;
    if (pass !== subject.isNot) return void state.numPassingAsserts++;
    const text = (typeof message === "function" ? message() : message) || "No message was specified for this matcher.";
    const error = withMessage(failure ?? failureAt(use), text);
    error.matcherResult = { ...(outcome as Result), message: text };
    if (throws) throw error;
    state.suppressedErrors.push(error);
  }

  if (!isThenable(result)) return conclude(result);
  failure ??= failureAt(use);
  return (async () => conclude(await result))();
}

async function matchSettled(subject: Subject, use: Use, promise: PromiseLike<unknown>, failure: JestAssertionError): Promise<void> {
  let value: unknown;
  let outcome = "resolves";
  try {
    value = await promise;
  } catch (error) {
    value = error;
    outcome = "rejects";
  }
  if (outcome !== subject.promise) {
    const what = outcome === "rejects" ? "rejected instead of resolved\nRejected" : "resolved instead of rejected\nResolved";
    throw withMessage(failure, `${hint(subject, use)}\n\nReceived promise ${what} to value: ${utils.printReceived(value)}`);
  }
  await matchNow(subject, use, use.name === "toThrow" ? asThrower(value) : value, failure);
}

/** After `resolves` or `rejects`, `toThrow` takes an error as thrown, and any other value as nothing thrown. */
function asThrower(value: unknown): unknown {
  if (typeof value === "function") return value;
  return () => {
    if (Object(value) === value && isError(value)) throw value;
  };
}

function promiseOf(subject: Subject, use: Use): PromiseLike<unknown> {
  const promise: unknown = typeof subject.actual === "function" ? subject.actual() : subject.actual;
  if (isThenable(promise)) return promise;
  const received = utils.printWithType("Received", subject.actual, utils.printReceived);
  const problem = "received value must be a promise or a function returning a promise";
  throw withMessage(failureAt(use), utils.matcherErrorMessage(hint(subject, use), problem, received));
}

function checkResult(result: unknown): Result {
  if (typeof (result as Result | undefined)?.pass === "boolean") return result as Result;
  throw new Error(`Unexpected return from a matcher function. It should be {message?: string | function, pass: boolean}, and was ${utils.stringify(result)}`);
}

function hint({ isNot, promise }: Subject, use: Use): string {
  return utils.matcherHint(use.name, undefined, "", { isNot, promise });
}

function failureAt(use: Use): JestAssertionError {
  const error = new JestAssertionError();
  Error.captureStackTrace(error, use.entry);
  return error;
}

function withMessage(error: JestAssertionError, message: string): JestAssertionError {
  return Object.assign(error, { message });
}
