// One attempt at a test: the `task` that the matcher library writes to, and the context that the test is given.

import type { ExpectStatic } from "@vitest/expect";
import type { Runtime } from "../contract.ts";
import { refuse } from "../missing.ts";
import { type Group, type Test, titlesOf } from "../tree.ts";
import type { Options } from "./collector.ts";

export type Expect = ExpectStatic & { assert: Chai.AssertStatic };
export type Handler = (context: Context) => unknown;

export interface Context {
  readonly task: Task;
  readonly expect: Expect;
  readonly signal: AbortSignal;
  skip(condition?: unknown): void;
  onTestFailed(handler: Handler, timeoutMs?: number): void;
  onTestFinished(handler: Handler, timeoutMs?: number): void;
}

/** What `context.skip()` throws. */
export class Skipped extends Error {}

/** The test that started last, while it runs. */
export const latest: { task?: Task } = {};

export function currentTask(caller: string): Task {
  if (latest.task) return latest.task;
  throw new Error(`Hook ${caller}() can only be called inside a test`);
}

export class Task {
  readonly type = "test";
  readonly name: string;
  readonly fullTestName: string;
  readonly meta: object | undefined;
  readonly result: { state: "run" | "pass" | "fail" | "skip"; errors?: unknown[]; retryCount: number };
  /** Assertions that have not settled. */
  promises?: Promise<unknown>[];
  readonly onFinished: (Handler & { timeoutMs?: number })[] = [];
  readonly onFailed: (Handler & { timeoutMs?: number })[] = [];
  readonly context: Context;
  /** The context's `expect`, if the test has asked for it. */
  ownExpect?: Expect;
  isSkipped = false;
  readonly #group: Group<Options>;
  #controller?: AbortController;

  constructor(test: Test<Options>, retryCount: number, contextMembers: object) {
    this.name = test.title;
    this.fullTestName = titlesOf(test).join(" > ");
    this.meta = test.options.meta;
    this.result = { state: "run", retryCount };
    this.#group = test.parent;
    const context = () => {
      throw new Error("done() callback is deprecated, use promise instead");
    };
    this.context = Object.assign(Object.setPrototypeOf(context, contextMembers) as Context, { task: this });
  }

  get suite(): object | undefined {
    return this.#group.titles.length > 0 ? suiteOf(this.#group) : undefined;
  }

  get controller(): AbortController {
    return (this.#controller ??= new AbortController());
  }

  fail(error: unknown): void {
    if (error instanceof Skipped) return;
    this.result.state = "fail";
    (this.result.errors ??= []).push(error);
  }
}

/** A group as hooks and tasks show it. */
export function suiteOf(group: Group<Options>): object {
  return { type: "suite", name: group.title, meta: group.options.meta };
}

/** The prototype of every context. Its members are getters, since tests take them apart: `({ skip }) => ...`. */
export function contextMembers(runtime: Runtime, expectFor: (task: Task) => Expect): object {
  const adder = (handlers: Task["onFinished"]) => (handler: Handler, timeoutMs?: number) => {
    handlers.push(Object.assign((context: Context) => handler(context), { timeoutMs }));
  };
  const members: ThisType<Context> & Record<string, unknown> = {
    __proto__: Function.prototype,
    get expect() {
      return (this.task.ownExpect ??= expectFor(this.task));
    },
    get signal() {
      return this.task.controller.signal;
    },
    get skip() {
      return (condition?: unknown) => {
        if (condition === false) return;
        this.task.isSkipped = true;
        throw new Skipped("test is skipped; abort execution");
      };
    },
    get onTestFailed() {
      return adder(this.task.onFailed);
    },
    get onTestFinished() {
      return adder(this.task.onFinished);
    },
    annotate: () => refuse(runtime, "context.annotate"),
    bench: () => refuse(runtime, "context.bench"),
  };
  return members;
}
