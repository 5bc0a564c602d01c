// Runs a file's tests in the order of jest-circus, and with its verdicts.

import { expect } from "expect";
import type { Runtime } from "../contract.ts";
import { watchRefusals } from "../missing.ts";
import { Stopwatch } from "../stopwatch.ts";
import { Group, listTests, type Step, type Test, titlesOf } from "../tree.ts";
import { runConcurrently, sleep } from "../waiting.ts";
import { type Call, perform } from "./call.ts";

export interface Options {
  readonly concurrent?: boolean;
  readonly failing?: boolean;
}

/** What `jest.setTimeout` and `jest.retryTimes` set. */
export interface Settings {
  timeoutMs: number;
  retries: number;
  waitBeforeRetry?: number;
  retryImmediately?: boolean;
}

type JestTest = Test<Options>;

export class JestRunner {
  readonly file = new Group<Options>({});
  readonly settings: Settings = { timeoutMs: 5000, retries: 0 };
  private hasStarted = false;
  private timeoutMs = 0;
  private selected = new Set<JestTest>();
  /** The calls under way, the latest last, each with the list that takes its errors. */
  private readonly running: { call: Call; errors: unknown[] }[] = [];
  private readonly stopwatch: Stopwatch;

  constructor(private readonly runtime: Runtime) {
    this.stopwatch = new Stopwatch(runtime);
  }

  /** Nothing can be declared once the tests run. The attempt is a failure. */
  mayDeclare(what: string): boolean {
    if (!this.hasStarted) return true;
    const error = new Error(`${what} cannot be declared once tests are running. Tests cannot be nested, and must be defined synchronously.`);
    if (!this.takeUncaught(error)) this.runtime.fail(error);
    return false;
  }

  /** A group's mode passes to its tests, unless it is `only` and so is one of them. */
  closeGroup(group: Group<Options>): void {
    if (group.hasHooks() && group.tests().length === 0) {
      this.runtime.fail(new Error(`Invalid: hooks may not be used in a describe block containing no tests, as in "${group.title}".`));
    }
    const tests = group.children.filter(isTest);
    if (group.mode === "only" && tests.some((test) => test.mode === "only")) return;
    for (const test of tests) test.mode ??= group.mode;
  }

  takeUncaught(error: unknown): boolean {
    const latest = this.running.at(-1);
    latest?.errors.push(error);
    latest?.call.abandon?.();
    return latest !== undefined;
  }

  async run(pattern: RegExp | undefined): Promise<void> {
    this.hasStarted = true;
    this.timeoutMs = this.settings.timeoutMs;
    const tests = this.file.tests();
    listTests(this.runtime, tests);
    this.selected = new Set(select(tests, pattern));
    for (const test of tests) if (!this.selected.has(test)) this.runtime.finish(test.number, "skipped", [], 0);
    this.stopwatch.read();
    await this.runGroup(this.file, []);
  }

  /** `outerErrors` are those of the `beforeAll` hooks around the group. They fail each of its tests. */
  private async runGroup(group: Group<Options>, outerErrors: unknown[]): Promise<void> {
    if (!group.tests().some((test) => this.selected.has(test))) return;
    const hasHooks = group.mode !== "skip" && group.hasHooks();
    const setUpErrors = [...outerErrors];
    if (hasHooks) for (const hook of group.hooksOf("beforeAll")) await this.attempt("hook", hook, {}, setUpErrors);
    await this.runChildren(group, setUpErrors);
    const tearDownErrors: unknown[] = [];
    if (hasHooks) for (const hook of group.hooksOf("afterAll")) await this.attempt("hook", hook, {}, tearDownErrors);
    for (const error of tearDownErrors) this.runtime.fail(error);
  }

  /** The concurrent tests run together, in the place of the first. Retries come last. */
  private async runChildren(group: Group<Options>, setUpErrors: unknown[]): Promise<void> {
    const { retries, retryImmediately } = this.settings;
    const toRetry: JestTest[] = [];
    const start = async (test: JestTest) => {
      if (!this.selected.has(test) || (await this.runTest(test, setUpErrors, retries > 0 && setUpErrors.length === 0))) return;
      if (retryImmediately) await this.retry(test, retries);
      else toRetry.push(test);
    };
    const concurrent = group.children.filter(isTest).filter((test) => test.options.concurrent);
    for (const child of group.children) {
      if (!isTest(child)) await this.runGroup(child, setUpErrors);
      else if (!child.options.concurrent) await start(child);
      else if (child === concurrent[0]) await runConcurrently(concurrent, start);
    }
    for (const test of toRetry) await this.retry(test, retries);
  }

  private async retry(test: JestTest, times: number): Promise<void> {
    do {
      if (this.settings.waitBeforeRetry) await sleep(this.runtime, this.settings.waitBeforeRetry);
      this.stopwatch.read();
    } while (!(await this.runTest(test, [], --times > 0)));
  }

  /** Gives whether the test has its verdict. A failure that `mayRetry` is none. */
  private async runTest(test: JestTest, setUpErrors: unknown[], mayRetry: boolean): Promise<boolean> {
    const startedMs = this.stopwatch.lastMs;
    const errors = [...setUpErrors];
    const addRefusal = watchRefusals();
    const context = {};
    const groups = test.options.concurrent ? [] : test.parent.lineage.filter((group) => group.hasHooks());
    expect.setState({ currentTestName: titlesOf(test).join(" ") });

    for (const hook of groups.flatMap((group) => group.hooksOf("beforeEach"))) {
      if (errors.length === 0) await this.attempt("hook", hook, context, errors);
    }
    if (errors.length === 0) await this.attempt("test", test.step, context, errors, test.options.failing);
    for (const hook of groups.reverse().flatMap((group) => group.hooksOf("afterEach"))) {
      await this.attempt("hook", hook, context, errors);
    }
    errors.push(...expect.getState().suppressedErrors.splice(0));
    for (const miscount of expect.extractExpectedAssertionsErrors()) errors.push(miscount.error);
    addRefusal(errors);

    if (errors.length > 0 && mayRetry) return false;
    this.runtime.finish(test.number, errors.length > 0 ? "failed" : "passed", errors, this.stopwatch.lastMs - startedMs);
    return true;
  }

  private async attempt(kind: Call["kind"], step: Step, context: object, errors: unknown[], mustFail = false): Promise<void> {
    const entry = { call: { kind, step, timeoutMs: step.timeoutMs || this.timeoutMs, context }, errors };
    this.running.push(entry);
    try {
      await perform(this.runtime, this.stopwatch, entry.call);
      if (mustFail) errors.push(new Error("Failing test passed even though it was supposed to fail. Remove `.failing` to remove error."));
    } catch (error) {
      if (!mustFail) errors.push(error);
    }
    this.stopwatch.read();
    this.running.splice(this.running.indexOf(entry), 1);
  }
}

function isTest(child: Group<Options> | JestTest): child is JestTest {
  return !(child instanceof Group);
}

function select(tests: JestTest[], pattern: RegExp | undefined): JestTest[] {
  const enabled = tests.filter((test) => test.parent.mode !== "skip" && test.mode !== "skip" && test.mode !== "todo");
  const focused = enabled.filter((test) => test.mode === "only");
  const chosen = focused.length > 0 ? focused : enabled;
  if (!pattern) return chosen;
  const anyCase = new RegExp(pattern.source, "i");
  return chosen.filter((test) => anyCase.test(titlesOf(test).join(" ")));
}
