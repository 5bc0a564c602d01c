// The tests' own `node:test`: a second copy of Node's runner, which reports to the host and prints nothing.

import { native, Side } from "../core/native.ts";
import { compileAnew, internalBinding, primordials, process, requireBuiltin } from "../node/loader.ts";
import { refuseUnsupported } from "../node/replacements/test.ts";
import { assert } from "./assert.ts";
import { declare, fail, finish } from "./record.ts";

const RUNNER = "internal/test_runner";
const COPIED = ["assert", "harness", "mock/mock", "mock/mock_timers", "test", "utils"].map((name) => `${RUNNER}/${name}`);

let onUncaught: ((error: unknown) => void) | undefined;
let isAttributed = false;

export const nodeRunner = {
  pattern: undefined as RegExp | undefined,
  hasTests: false,
  /** Fail the test that caused `error`. False if no test that is still running did. */
  takeUncaught(error: unknown): boolean {
    isAttributed = onUncaught !== undefined;
    try {
      onUncaught?.(error);
    } catch {
      return false; // the runner is still starting
    }
    return isAttributed;
  },
};

function ignore(): void {}

/** Only a root-level `after` hook fails with no test or suite to show for it. */
class Reporter {
  fail(...report: any[]): void {
    if (report[4].type === undefined) fail(unwrap(report[4].error));
  }
}
Object.setPrototypeOf(Reporter.prototype, new Proxy({}, { get: () => ignore }));

const ownProcess = Object.create(process, {
  on: { value: (event: string, listener: typeof ignore) => event === "uncaughtException" && (onUncaught = listener) },
  removeListener: { value: ignore },
  // The runner sets it for an error that it cannot pin on a test.
  exitCode: {
    set() {
      isAttributed = false;
    },
  },
});

const { channel, tracingChannel } = requireBuiltin("diagnostics_channel");
const unlisted = channel(Symbol());
const ownChannel = tracingChannel({ start: unlisted, end: unlisted, asyncStart: unlisted, asyncEnd: unlisted, error: unlisted });

const modules: Record<string, any> = {
  __proto__: null,
  assert,
  // A subscriber to the public channel could stand in for a test's function.
  diagnostics_channel: { tracingChannel: () => ownChannel },
  [`${RUNNER}/tests_stream`]: { TestsStream: Reporter },
};

function requireOwn(id: string): any {
  if (id in modules) return modules[id];
  if (id !== "test" && !COPIED.includes(id)) return requireBuiltin(id);
  const body = compileAnew(id)!;
  native.markSide(body, Side.framework);
  const module = { exports: {} };
  body(module.exports, requireOwn, module, ownProcess, internalBinding, primordials);
  return (modules[id] = module.exports);
}

const utils = requireOwn(`${RUNNER}/utils`);
const { parseCommandLine } = utils;
utils.parseCommandLine = () => {
  const testNamePatterns = nodeRunner.pattern ? [nodeRunner.pattern] : null;
  return { __proto__: null, ...parseCommandLine(), destinations: [], setup: ignore, testNamePatterns };
};
COPIED.forEach(requireOwn);

export const nodeTest = refuseUnsupported(requireOwn("test"), requireOwn);

const { Test, Suite, kSubtestsFailed, kUnwrapErrors } = requireOwn(`${RUNNER}/test`);
const { createSubtest, postRun } = Test.prototype;
/** The number of each test that has not finished. */
const open = new Map<any, number>();

Test.prototype.createSubtest = function (this: unknown, ...args: unknown[]) {
  nodeRunner.hasTests = true;
  const test = createSubtest.apply(this, args);
  if (!(test instanceof Suite)) open.set(test, declare([lineOf(test).map(({ name }) => name)]));
  return test;
};

Test.prototype.postRun = function (this: any, ...args: unknown[]) {
  postRun.apply(this, args);
  const hasFailed = !this.passed && !this.isTodo;
  const errors = hasFailed ? [unwrap(this.error)] : [];
  if (open.has(this)) {
    const isSkipped = this.filtered || this.skipped || this.isTodo;
    finish(open.get(this)!, hasFailed ? "failed" : isSkipped ? "skipped" : "passed", errors, this.duration());
    open.delete(this);
  } else if (this instanceof Suite) {
    if (hasFailed && this.error.failureType !== kSubtestsFailed) fail(errors[0]);
    // A suite that is filtered out or cancelled forgets its tests.
    for (const [test, number] of open) {
      if (!lineOf(test).includes(this)) continue;
      finish(number, hasFailed ? "failed" : "skipped", errors, 0);
      open.delete(test);
    }
  }
};

/** The suites and tests around `test`, and then itself. */
function lineOf(test: any): any[] {
  return test.parent ? [...lineOf(test.parent), test] : [];
}

function unwrap(error: any): unknown {
  return error?.code === "ERR_TEST_FAILURE" && kUnwrapErrors.has(error.failureType) ? error.cause : error;
}
