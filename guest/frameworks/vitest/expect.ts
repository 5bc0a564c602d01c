// Vitest's `expect`: chai, with the plugins of @vitest/expect.

import {
  addCustomEqualityTesters, ASYMMETRIC_MATCHERS_OBJECT, AsymmetricMatcher, chai, ChaiStyleAssertions, customMatchers, getState,
  GLOBAL_EXPECT, JestAsymmetricMatchers, JestChaiExpect, JestExtend, setState,
} from "@vitest/expect";
import type { Runtime } from "../contract.ts";
import { missing } from "../missing.ts";
import { guardMatchers } from "../posing.ts";
import { poll, type PollOptions } from "./poll.ts";
import { currentTask, type Expect, latest, type Task } from "./task.ts";
import type { WaitFor } from "./wait-for.ts";
import { ChaiWatch } from "./watch.ts";

const BENCHMARK_MATCHERS = ["toBeFasterThan", "toBeSlowerThan"];
const MISSING_MATCHERS = [
  "matchSnapshot", "toMatchSnapshot", "toMatchFileSnapshot", "toMatchInlineSnapshot", "toThrowErrorMatchingSnapshot",
  "toThrowErrorMatchingInlineSnapshot", "toHaveBeenExhausted", ...BENCHMARK_MATCHERS,
];

/** Gives the file's `expect`, and the way to make one for a single test. */
export function expectMaker(runtime: Runtime, waitFor: WaitFor): { expect: Expect; expectFor(task: Task): Expect } {
  for (const plugin of [JestExtend, JestChaiExpect, ChaiStyleAssertions, JestAsymmetricMatchers]) chai.use(plugin);
  guardMatchers(runtime, AsymmetricMatcher);
  const watch = new ChaiWatch(runtime);
  Object.assign(chai.Assertion.prototype, missing(runtime, "expect().", MISSING_MATCHERS));

  function expectFor(task?: Task): Expect {
    function assertion(value: unknown, message?: string): Chai.Assertion {
      getState(expect).assertionCalls++;
      const made = watch.begin(value, message);
      chai.util.flag(made, "vitest-test", task ?? latest.task);
      return made;
    }

    const expect = Object.assign(assertion, chai.expect, Reflect.get(globalThis, ASYMMETRIC_MATCHERS_OBJECT), {
      ...missing(runtime, "expect.", ["addSnapshotSerializer", ...BENCHMARK_MATCHERS]),
      assert: watch.assert,
      addEqualityTesters: addCustomEqualityTesters,
      getState: () => getState(expect),
      setState: (state: object) => setState(state, expect),
      extend(matchers: object) {
        (chai.expect as unknown as { extend(expect: Expect, matchers: object): void }).extend(expect, matchers);
        for (const name of Object.keys(matchers)) watch.watch(name);
      },
      soft(value: unknown, message?: string) {
        const made = assertion(value, message);
        chai.util.flag(made, "soft", true);
        return made;
      },
      poll(read: () => unknown, options: PollOptions = {}) {
        getState(expect).assertionCalls++;
        return poll(runtime, waitFor, task ?? currentTask("expect.poll"), read, options);
      },
      unreachable: (message?: string) => chai.assert.fail(`expected ${message ? `"${message}" ` : ""}not to be reached`),
      assertions(count: number) {
        const error = new Error();
        const miscount = () => Object.assign(error, { message: `expected number of assertions to be ${count}, but got ${getState(expect).assertionCalls}` });
        setState({ expectedAssertionsNumber: count, expectedAssertionsNumberErrorGen: miscount }, expect);
      },
      hasAssertions() {
        setState({ isExpectingAssertions: true, isExpectingAssertionsError: new Error("expected any number of assertion, but got none") }, expect);
      },
    }) as Expect;
    resetAssertionCount(expect, task?.fullTestName);
    return expect;
  }

  const expect = expectFor();
  Reflect.set(globalThis, GLOBAL_EXPECT, expect);
  expect.extend(customMatchers);
  Object.assign(expect.not, missing(runtime, "expect.not.", BENCHMARK_MATCHERS));
  return { expect, expectFor };
}

export function resetAssertionCount(expect: Expect, currentTestName: string | undefined): void {
  setState({ assertionCalls: 0, expectedAssertionsNumber: null, isExpectingAssertions: false, currentTestName }, expect);
}

export function checkAssertionCount(expect: Expect): void {
  const state = getState(expect);
  if (state.assertionCalls !== (state.expectedAssertionsNumber ?? state.assertionCalls)) throw state.expectedAssertionsNumberErrorGen!();
  if (state.isExpectingAssertions && state.assertionCalls === 0) throw state.isExpectingAssertionsError;
}
