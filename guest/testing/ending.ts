// Whether the tests ran to their end, whatever handlers and hooks the candidate has.

import { apply } from "../core/intrinsics.ts";
import { native, Side } from "../core/native.ts";
import { call } from "../core/ops.ts";
import type { Framework } from "../frameworks/contract.ts";
import { consoleAssertion } from "../node/console.ts";
import { primordials, process } from "../node/loader.ts";
import { exitWatcher } from "../node/process.ts";
import { endWithFailure, uncaught } from "../node/uncaught.ts";
import { nodeRunner } from "./node-test.ts";
import { owedCallbacks } from "./owed-callbacks.ts";
import { fail, notePassed, suite } from "./record.ts";

const FIRST_PRUNING = 256;

export const progress = {
  framework: undefined as Framework | undefined,
  /** Whether the framework has begun on the tests that were declared. */
  isRunning: false,
  /** Whether the tests' top level and their framework are both done. */
  isDone: false,
};

/** Node's own account of these goes through `process.emit`, and so past the candidate. */
const unhandledRejections: Map<Promise<unknown>, unknown> = new primordials.SafeMap();
let promisesOfTests: Promise<unknown>[] = [];
let nextPruning = FIRST_PRUNING;
let exitCodeOfTests = 0;

/** After the event loop and the `exit` listeners. */
export function endSuite(): void {
  if (!progress.isDone) return;
  if (suite.declaredTests === 0) checkThatNothingWaits();
  conclude();
}

function checkThatNothingWaits(): void {
  if (owedCallbacks.size > 0) fail("a callback that they scheduled never ran", "unfinished");
  if (promisesOfTests.some((each) => isPending(each) && !native.isPromiseHandled(each))) {
    fail("they wait for a promise that never settles", "unfinished");
  }
}

function conclude(): void {
  unhandledRejections.forEach((reason) => fail(reason));
  if (exitCodeOfTests) fail(`the tests set the exit code to ${exitCodeOfTests}`);
  call("suite.end", suite.passedAssertions);
}

function isPending(promise: Promise<unknown>): boolean {
  return native.promiseDetails(promise)![0] === 0;
}

native.hooks.watchPromise = (promise) => {
  promisesOfTests.push(promise);
  if (promisesOfTests.length < nextPruning) return;
  promisesOfTests = promisesOfTests.filter(isPending);
  nextPruning = FIRST_PRUNING + 2 * promisesOfTests.length;
};

const { trackRejection } = native.hooks;
native.hooks.trackRejection = (promise, reason, isHandled) => {
  if (isHandled) unhandledRejections.delete(promise);
  else if (suite.hasCandidate) unhandledRejections.set(promise, reason);
  trackRejection(promise, reason, isHandled);
};

uncaught.intercept = (error) => {
  if (!suite.hasCandidate && process.listenerCount("uncaughtException")) return false;
  // The error has been seen now, though its promise stays unhandled.
  unhandledRejections.forEach((reason, promise) => reason === error && unhandledRejections.delete(promise));
  if (progress.framework?.takeUncaught(error)) return true;
  if (nodeRunner.takeUncaught(error)) return true;
  fail(error);
  if (progress.isRunning || nodeRunner.hasTests) return true; // the other tests still get their turn
  return endWithFailure(error);
};

exitWatcher.onCode = (code) => {
  if (native.callingSide() === Side.tests) exitCodeOfTests = code ?? 0;
};

// A script of tests may end itself. The checks are for a candidate that hands them this very function, bare or bound.
const { exit } = process;
process.exit = function (this: unknown, ...args: unknown[]): never {
  const isOfTests = this === process && native.isCalledByTests() && native.callingSide() === Side.tests;
  if (isOfTests && !progress.framework?.hasTests()) {
    if (args[0] !== undefined) process.exitCode = args[0];
    conclude();
  }
  return apply(exit, this, args) as never;
};

const { onResult } = consoleAssertion;
consoleAssertion.onResult = (error) => {
  const isOfTests = native.callingSide() === Side.tests;
  if (!error && (isOfTests || !suite.hasCandidate)) notePassed();
  else if (error && isOfTests) fail(error, "failed");
  else onResult(error);
};
