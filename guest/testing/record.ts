// What has happened to the tests so far. The host hears of each failure at once, so nothing can take one back.

import { chainOf, type Thrown } from "../core/failure.ts";
import { hasOwn } from "../core/intrinsics.ts";
import { native } from "../core/native.ts";
import { call } from "../core/ops.ts";
import { framesOf } from "../core/stack.ts";
import type { Status } from "../frameworks/contract.ts";
import type { Ops } from "../generated/ops.ts";
import { primordials } from "../node/loader.ts";
import { show } from "../node/uncaught.ts";

type Shortfall = Parameters<Ops["suite.fail"]>[1];

export const suite = {
  /** The tests' file. */
  path: "",
  hasCandidate: false,
  declaredTests: 0,
  passedAssertions: 0,
};

const failedAssertions: WeakSet<object> = new primordials.SafeWeakSet();

export function declare(titles: string[][]): number {
  native.watchPromises(false); // a test's own promise and timeout say whether it ended
  call("suite.declare", titles);
  return (suite.declaredTests += titles.length) - titles.length;
}

export function finish(test: number, status: Status, errors: unknown[], durationMs: number): void {
  const chains: Thrown[][] = [];
  for (let i = 0; i < errors.length; i++) chains[i] = chainOf(errors[i], show);
  call("suite.finish", test, status, chains, durationMs);
}

export function fail(error: unknown, shortfall: Shortfall = isVerdict(error) ? "failed" : "crashed"): void {
  call("suite.fail", chainOf(error, show), shortfall);
}

export function notePassed(): void {
  suite.passedAssertions++;
}

/** The tests may catch a failure of their own. Inside a callback, the candidate could catch it first. */
export function noteFailed(error: unknown): void {
  if (typeof error === "object" && error !== null) failedAssertions.add(error);
  if (suite.hasCandidate && native.isUnderCandidate()) fail(error, "failed");
}

native.hooks.candidateCatches = (reason) => {
  if (failedAssertions.has(reason as object)) fail(reason, "failed");
};

/** Whether the tests threw this to say that an answer is wrong. Some use no library, and just `throw`. */
function isVerdict(error: any): boolean {
  if (typeof error !== "object" || error === null || failedAssertions.has(error)) return true;
  // An import that fails is also a plain error with a place in the tests, but it has a code.
  const isPlain = primordials.ObjectGetPrototypeOf(error) === primordials.ErrorPrototype && !hasOwn(error, "code");
  return isPlain && framesOf(error)[0]?.[1] === suite.path;
}
