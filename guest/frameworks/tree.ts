// What a test file declares: groups that hold hooks, tests and more groups.

import type { Runtime } from "./contract.ts";

export type Callback = (...args: any[]) => unknown;
export type Mode = "only" | "skip" | "todo" | undefined;
export type HookKind = "beforeAll" | "beforeEach" | "afterEach" | "afterAll";

/** The function of a test or a hook. */
export interface Step {
  readonly body: Callback;
  readonly timeoutMs: number | undefined;
  /** Made as the file declared it, so its stack shows where. */
  readonly place?: Error;
}

export interface Test<Options> {
  readonly step: Step;
  readonly title: string;
  readonly parent: Group<Options>;
  readonly options: Options;
  mode: Mode;
  /** What the runtime calls it, once it is listed. */
  number: number;
}

export class Group<Options> {
  readonly children: (Group<Options> | Test<Options>)[] = [];
  private readonly hooks: (Step & { kind: HookKind })[] = [];
  /** The groups from the file down to this one. */
  readonly lineage: Group<Options>[];
  readonly titles: string[];

  /** The file itself is a group with no parent. */
  constructor(
    readonly options: Options,
    public mode?: Mode,
    parent?: Group<Options>,
    readonly title = "",
  ) {
    this.lineage = parent ? [...parent.lineage, this] : [this];
    this.titles = parent ? [...parent.titles, title] : [];
    parent?.children.push(this);
  }

  addTest(title: string, step: Step, mode: Mode, options: Options): void {
    this.children.push({ title, step: { ...step, place: new Error() }, parent: this, options, mode, number: -1 });
  }

  addHook(kind: HookKind, step: Step): void {
    this.hooks.push({ kind, ...step, place: new Error() });
  }

  hasHooks(): boolean {
    return this.hooks.length > 0;
  }

  hooksOf(kind: HookKind): Step[] {
    return this.hooks.filter((hook) => hook.kind === kind);
  }

  /** Its tests at every depth, in the order of the file. */
  tests(found: Test<Options>[] = []): Test<Options>[] {
    for (const child of this.children) {
      if (child instanceof Group) child.tests(found);
      else found.push(child);
    }
    return found;
  }
}

/** An error for something that a timer notices, and that would otherwise have no line. */
export function errorAt(step: Step, message: string): Error {
  return Object.assign(step.place ?? new Error(), { message });
}

export function titlesOf(test: Test<unknown>): string[] {
  return [...test.parent.titles, test.title];
}

export function listTests(runtime: Runtime, tests: Test<unknown>[]): void {
  let number = runtime.declare(tests.map(titlesOf));
  for (const test of tests) test.number = number++;
}
