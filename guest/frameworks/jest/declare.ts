// Jest's `describe`, `test` and hooks.

import { bind } from "jest-each";
import { convertDescriptorToString } from "../stand-ins/jest-util.ts";
import { type Callback, Group, type HookKind, type Mode } from "../tree.ts";
import { isThenable } from "../waiting.ts";
import type { JestRunner, Options } from "./runner.ts";

export function declarers(runner: JestRunner) {
  let current = runner.file;

  function describeAs(mode: Mode) {
    return withEach(false, (name: unknown, body: Callback) => {
      checkBody(body);
      const title = convertDescriptorToString(name);
      if (!runner.mayDeclare(`Describe block "${title}"`)) return;
      const parent = current;
      const group = (current = new Group({}, mode ?? parent.mode, parent, title));
      try {
        checkReturned(body());
      } finally {
        current = parent;
      }
      runner.closeGroup(group);
    });
  }

  function testAs(mode: Mode, options: Options) {
    return withEach(!options.concurrent && !options.failing, (name: unknown, body: Callback, timeoutMs?: number) => {
      const title = convertDescriptorToString(name);
      checkBody(body);
      if (runner.mayDeclare(`Test "${title}"`)) current.addTest(title, { body, timeoutMs }, mode, options);
    });
  }

  function withFailing(mode: Mode, options: Options = {}) {
    return Object.assign(testAs(mode, options), { failing: testAs(mode, { ...options, failing: true }) });
  }

  function todo(title: unknown, ...rest: unknown[]): void {
    if (typeof title !== "string" || rest.length > 0) throw new Error("Todo must be called with only a description.");
    if (runner.mayDeclare(`Test "${title}"`)) current.addTest(title, { body() {}, timeoutMs: undefined }, "todo", {});
  }

  const hook = (kind: HookKind) => (body: Callback, timeoutMs?: number) => {
    if (typeof body !== "function") throw new Error("Invalid first argument. It must be a callback function.");
    if (runner.mayDeclare(`Hook of type "${kind}"`)) current.addHook(kind, { body, timeoutMs });
  };

  const describe = Object.assign(describeAs(undefined), { only: describeAs("only"), skip: describeAs("skip") });
  const skip = withFailing("skip");
  const concurrent = Object.assign(withFailing(undefined, { concurrent: true }), { only: withFailing("only", { concurrent: true }), skip });
  const test = Object.assign(withFailing(undefined), { only: withFailing("only"), skip, todo, concurrent });
  return {
    describe,
    fdescribe: describe.only,
    xdescribe: describe.skip,
    test,
    it: test,
    fit: test.only,
    xit: skip,
    xtest: skip,
    beforeAll: hook("beforeAll"),
    beforeEach: hook("beforeEach"),
    afterEach: hook("afterEach"),
    afterAll: hook("afterAll"),
  };
}

function withEach<Declare extends Callback>(givesDone: boolean, declare: Declare) {
  return Object.assign(declare, { each: bind(declare as never, givesDone) });
}

function checkBody(body: unknown): void {
  if (body === undefined) throw new Error("Missing second argument. It must be a callback function.");
  if (typeof body !== "function") throw new Error(`Invalid second argument, ${String(body)}. It must be a callback function.`);
}

function checkReturned(value: unknown): void {
  if (isThenable(value)) throw new Error('Returning a Promise from "describe" is not supported. Tests must be defined synchronously.');
  if (value !== undefined) throw new Error('A "describe" callback must not return a value.');
}

// jest-each loads what it needs on first use. These calls make that part of the snapshot.
const rehearse = bind(() => {}) as (table: unknown[]) => (title: string, body: Callback) => void;
rehearse([[1, 2]])("%s %p", () => {});
rehearse([{ a: [] }])("$a", () => {});
