// Runs a file's tests in Vitest's order, and with its verdicts.

import { clearAllMocks } from "@vitest/spy";
import type { Runtime } from "../contract.ts";
import { watchRefusals } from "../missing.ts";
import { Stopwatch } from "../stopwatch.ts";
import { type Callback, errorAt, Group, listTests, type Step, type Test } from "../tree.ts";
import { isThenable, runConcurrently, sleep, within } from "../waiting.ts";
import type { Collector, Options } from "./collector.ts";
import { checkAssertionCount, resetAssertionCount } from "./expect.ts";
import { explain } from "./explain.ts";
import { select } from "./select.ts";
import { contextMembers, type Expect, latest, suiteOf, Task } from "./task.ts";

type VitestTest = Test<Options>;
type Child = Group<Options> | VitestTest;

const DEFAULT_TIMEOUTS_MS = { Test: 5000, Hook: 10_000 };

export class VitestRunner {
  private selected = new Set<VitestTest>();
  private isRunning = false;
  private readonly contextMembers: object;
  private readonly stopwatch: Stopwatch;

  constructor(
    private readonly runtime: Runtime,
    private readonly collector: Collector,
    private readonly expect: Expect,
    expectFor: (task: Task) => Expect,
  ) {
    this.contextMembers = contextMembers(runtime, expectFor);
    this.stopwatch = new Stopwatch(runtime);
  }

  /** An error that nothing caught fails the file, and leaves each test its own verdict. */
  takeUncaught(error: unknown): boolean {
    if (this.isRunning) this.failFile(error);
    return this.isRunning;
  }

  async run(pattern: RegExp | undefined): Promise<void> {
    const { file } = this.collector;
    try {
      await this.collector.collect();
    } catch (error) {
      return this.failFile(error);
    }
    const tests = file.tests();
    listTests(this.runtime, tests);
    this.selected = new Set(select(file, pattern));
    this.skip(tests.filter((test) => !this.selected.has(test)));
    this.isRunning = true;
    this.stopwatch.read();
    await this.runGroup(file);
    this.isRunning = false;
  }

  private failFile(error: unknown): void {
    this.runtime.fail(explain(error));
  }

  private skip(tests: VitestTest[]): void {
    for (const test of tests) this.runtime.finish(test.number, "skipped", [], 0);
  }

  private async runGroup(group: Group<Options>): Promise<void> {
    if (group.mode === "skip" || group.mode === "todo") return;
    const all = group.tests();
    const tests = all.filter((test) => this.selected.has(test));
    if (all.length === 0 && group.titles.length > 0) this.failFile(new Error(`No test found in suite ${group.title}`));
    if (tests.length === 0) return;

    const args = [{}, suiteOf(group)];
    const cleanUps: Step[] = [];
    try {
      await this.setUp(group.hooksOf("beforeAll"), args, cleanUps);
      await this.runChildren(group.children);
    } catch (error) {
      this.failFile(error);
      this.skip(tests);
    }
    try {
      for (const hook of [...group.hooksOf("afterAll").reverse(), ...cleanUps]) await this.perform("Hook", hook, args);
    } catch (error) {
      this.failFile(error);
    }
  }

  /** Neighbours that are concurrent run together. */
  private async runChildren(children: Child[]): Promise<void> {
    const run = (child: Child) => (child instanceof Group ? this.runGroup(child) : this.runTest(child));
    const together: Child[] = [];
    for (const child of children) {
      if (child.options.concurrent) {
        together.push(child);
        continue;
      }
      if (together.length > 0) await runConcurrently(together.splice(0), run);
      await run(child);
    }
    await runConcurrently(together, run);
  }

  private async runTest(test: VitestTest): Promise<void> {
    if (!this.selected.has(test)) return;
    const startedMs = this.stopwatch.lastMs;
    const errors: unknown[] = [];
    const addRefusal = watchRefusals();
    for (let round = 0; round <= (test.options.repeats ?? 0); round++) {
      const task = await this.attemptWithRetries(test);
      if (task.isSkipped && errors.length === 0) return this.skip([test]);
      errors.push(...(task.result.errors ?? []).map(explain));
    }
    addRefusal(errors);
    this.runtime.finish(test.number, errors.length > 0 ? "failed" : "passed", errors, this.stopwatch.lastMs - startedMs);
  }

  private async attemptWithRetries(test: VitestTest): Promise<Task> {
    const { retry = 0, fails } = test.options;
    const { count = 0, delay = 0, condition = undefined } = typeof retry === "number" ? { count: retry } : retry;
    for (let retries = 0; ; retries++) {
      const task = (latest.task = new Task(test, retries, this.contextMembers));
      await this.attempt(test, task);
      if (latest.task === task) latest.task = undefined;
      if (fails) invert(task);
      if (task.isSkipped || !task.result.errors || retries >= count || !deservesRetry(task, condition)) return task;
      if (delay > 0) await sleep(this.runtime, delay);
      this.stopwatch.read();
    }
  }

  private async attempt(test: VitestTest, task: Task): Promise<void> {
    const groups = test.parent.lineage.filter((group) => group.hasHooks());
    const args = [task.context, suiteOf(test.parent)];
    const cleanUps: Step[] = [];
    try {
      clearAllMocks();
      resetAssertionCount(this.expect, task.fullTestName);
      await this.setUp(groups.flatMap((group) => group.hooksOf("beforeEach")), args, cleanUps, task);
      await this.perform("Test", { ...test.step, body: () => withAssertions(task, test.step.body) }, [], task);
      checkAssertionCount(task.ownExpect ?? this.expect);
      if (task.result.state === "run") task.result.state = "pass";
    } catch (error) {
      task.fail(error);
    }
    try {
      const hooks = groups.flatMap((group) => group.hooksOf("afterEach")).reverse();
      for (const hook of [...hooks, ...cleanUps]) await this.perform("Hook", hook, args, task);
    } catch (error) {
      task.fail(error);
    }
    if (task.onFinished.length > 0) await this.callHandlers(task, task.onFinished);
    if (task.result.errors) await this.callHandlers(task, task.onFailed);
  }

  private async callHandlers(task: Task, handlers: Task["onFinished"]): Promise<void> {
    for (const body of handlers.toReversed()) {
      try {
        await this.perform("Hook", { body, timeoutMs: body.timeoutMs ?? this.collector.timeouts.hookTimeout }, [task.context], task);
      } catch (error) {
        task.fail(error);
      }
    }
  }

  /** A function that a hook returns undoes it. `cleanUps` takes those, the latest first. */
  private async setUp(hooks: Step[], args: unknown[], cleanUps: Step[], task?: Task): Promise<void> {
    for (const hook of hooks) {
      const undo = await this.perform("Hook", hook, args, task);
      if (typeof undo === "function") cleanUps.unshift({ ...hook, body: () => undo() });
    }
  }

  /**
   * Vitest also fails a function that overran its time without waiting. Here that holds only for a time that the file
   * chose: the defaults suit an engine that computes many times faster.
   */
  private async perform(kind: "Test" | "Hook", step: Step, args: unknown[], task?: Task): Promise<unknown> {
    const { body, timeoutMs = DEFAULT_TIMEOUTS_MS[kind] } = step;
    const dueMs = timeoutMs > 0 ? this.stopwatch.lastMs + timeoutMs : Infinity;
    const expired = () => {
      const error = errorAt(step, `${kind} timed out in ${timeoutMs}ms.`);
      task?.controller.abort(error);
      return error;
    };
    let result;
    try {
      result = body(...args);
      if (isThenable(result)) result = await within(this.runtime, dueMs - this.stopwatch.read(), result, expired);
    } finally {
      this.stopwatch.read();
    }
    if (step.timeoutMs !== undefined && this.stopwatch.lastMs > dueMs) throw expired();
    return result;
  }
}

/** Call a test's function, and then wait for the assertions that it left pending. */
function withAssertions(task: Task, body: Callback): Promise<void> | undefined {
  const result = body(task.context);
  if (!isThenable(result) && !task.promises) return undefined;
  return (async () => {
    await result;
    for (const outcome of await Promise.allSettled(task.promises ?? [])) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
  })();
}

function invert(task: Task): void {
  if (task.result.errors) task.result.errors = undefined;
  else task.fail(new Error("Expect test to fail"));
}

function deservesRetry(task: Task, condition: RegExp | ((error: unknown) => boolean) | undefined): boolean {
  const error = task.result.errors?.at(-1) as Error | undefined;
  try {
    return !condition || (typeof condition === "function" ? condition(error) : condition.test(error?.message ?? ""));
  } catch (failure) {
    task.fail(failure);
    return false;
  }
}
