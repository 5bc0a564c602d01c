// Vitest's `describe`, `test` and hooks, with their chains such as `test.concurrent.skip.each`.

import type { Runtime } from "../contract.ts";
import { missing, refuse } from "../missing.ts";
import type { Callback, HookKind, Mode } from "../tree.ts";
import type { Collector, Options } from "./collector.ts";
import { rowsOf, titleOf, titleOfRow } from "./titles.ts";

/** A chain's words and an options object say the same things. */
type Given = Options & { only?: boolean; skip?: boolean; todo?: boolean; shuffle?: boolean; sequential?: boolean; tags?: unknown };
type Declare = (title: string, given: Given, body: Callback | undefined) => void;

const MODIFIERS = ["concurrent", "sequential", "only", "skip", "todo"] as const;

export function declarers(runtime: Runtime, collector: Collector) {
  /** Split what was given into the mode and the options, and add to those the options of the group around. */
  function interpret(caller: string, given: Given, body: Callback | undefined): [Mode, Options] {
    const { only, skip, todo, shuffle, sequential, tags, ...own } = given;
    if (shuffle) refuse(runtime, "describe.shuffle");
    if (tags) refuse(runtime, "Vitest's tags");
    const outer = collector.groupFor(caller).options;
    const options = { ...outer, ...definedOf(own), meta: { ...outer.meta, ...own.meta } };
    if (sequential) options.concurrent = false;
    return [only ? "only" : skip ? "skip" : todo || !body ? "todo" : undefined, options];
  }

  const declareGroup: Declare = (title, given, body) => {
    collector.addGroup(title, () => body?.(test), ...interpret("suite", given, body));
  };

  const declareTest: Declare = (title, given, body) => {
    const [mode, options] = interpret("test", given, body);
    const timeoutMs = options.timeout ?? collector.timeouts.testTimeout;
    collector.groupFor("test").addTest(title, { body: body ?? (() => {}), timeoutMs }, body ? mode : "todo", options);
  };

  const hook = (kind: HookKind) => (body: Callback, timeoutMs = collector.timeouts.hookTimeout) => {
    if (typeof body !== "function") throw new TypeError(`"${kind}" callback value must be function, received "${typeof body}"`);
    collector.groupFor(kind).addHook(kind, { body, timeoutMs });
  };

  const hooks = { beforeAll: hook("beforeAll"), beforeEach: hook("beforeEach"), afterEach: hook("afterEach"), afterAll: hook("afterAll") };
  const describe = chainOf(declareGroup, [...MODIFIERS, "shuffle"], {});
  const test: Callback = chainOf(declareTest, [...MODIFIERS, "fails"], {
    ...missing(runtime, "test.", ["aroundAll", "aroundEach", "extend", "override", "scoped"]),
    ...hooks,
    describe,
    suite: describe,
  });
  return { describe, suite: describe, test, it: test, ...hooks };
}

/** The start of a chain. Each link is a function that holds what was said so far, and all share one prototype. */
function chainOf(declare: Declare, words: readonly (keyof Given)[], members: object): Callback {
  type Link = Callback & { said: Given };

  function link(said: Given): Link {
    const call = (name: unknown, second: unknown, third: unknown) => {
      const [given, body] = readArguments(second, third);
      declare(titleOf(name), { ...said, ...given }, body);
    };
    return Object.assign(Object.setPrototypeOf(call, prototype) as Callback, { said });
  }

  /** `bind` makes one row's body. */
  function forRows(said: Given, rows: unknown[], bind: (body: Callback, row: unknown) => Callback): Callback {
    return (name: unknown, second: unknown, third: unknown) => {
      const [given, body] = readArguments(second, third);
      rows.forEach((row, index) => declare(titleOfRow(titleOf(name), row, index), { ...said, ...given }, body && bind(body, row)));
    };
  }

  const prototype: object = {
    __proto__: Function.prototype,
    ...members,
    each(this: Link, table: unknown[], ...cells: unknown[]) {
      const rows = rowsOf(table, cells);
      const spreads = rows.every(Array.isArray);
      return forRows(this.said, rows, (body, row) => () => (spreads ? body(...(row as unknown[])) : body(row)));
    },
    for(this: Link, table: unknown[], ...cells: unknown[]) {
      return forRows(this.said, rowsOf(table, cells), (body, row) => (context) => body(row, context));
    },
    skipIf(this: Link, condition: unknown) {
      return condition ? link({ ...this.said, skip: true }) : this;
    },
    runIf(this: Link, condition: unknown) {
      return condition ? this : link({ ...this.said, skip: true });
    },
  };
  for (const word of words) {
    Object.defineProperty(prototype, word, {
      get(this: Link) {
        return link({ ...this.said, [word]: true });
      },
    });
  }
  return link({});
}

/** The options, or a timeout, may come before or after the function. */
function readArguments(second: unknown, third: unknown): [Given, Callback | undefined] {
  if (typeof second === "function" && typeof third === "function") {
    throw new TypeError("Cannot use two functions as arguments. Please use the second argument for options.");
  }
  const [body, options] = typeof second === "function" ? [second, third] : [third, second];
  const given = typeof options === "number" ? { timeout: options } : ((options ?? {}) as Given);
  return [given, typeof body === "function" ? (body as Callback) : undefined];
}

function definedOf(options: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
