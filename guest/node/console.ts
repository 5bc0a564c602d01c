// Node's own `console`, with a short way to a standard stream that the snippet has not touched.

import { chainOf } from "../core/failure.ts";
import { apply, defineProperty, indexOfText, toText } from "../core/intrinsics.ts";
import { call } from "../core/ops.ts";
import { hasVariable } from "./env.ts";
import { primordials, process, requireBuiltin } from "./loader.ts";
import { defineGlobal } from "./properties.ts";
import { isUntouched, writeText } from "./stdio.ts";

const { is } = Object;
const console = requireBuiltin("internal/console/global");

for (const [name, fd] of [["stdout", 1], ["stderr", 2]] as const) {
  const stream = process[name];
  const direct = { write: (text: string) => writeText(fd, text), listenerCount: () => 1, removeListener() {} };
  let chosen: unknown;
  defineProperty(console, `_${name}`, {
    configurable: true,
    get: () => chosen ?? (isUntouched(stream) && !stream.isTTY ? direct : stream),
    set: (value) => (chosen = value),
  });
}

const { inspect } = requireBuiltin("internal/util/inspect");
const { defaultOptions } = inspect;
const logChannel = requireBuiltin("diagnostics_channel").channel("console.log");
const indentKey = Object.getOwnPropertySymbols(console).find((key) => key.description === "kGroupIndentationString")!;
const generalLog = console.log;
const directStdout = console._stdout;

// Lines of plain values are most of what snippets print, and need a tenth of the general path's work.
console.log = function log(...args: unknown[]): void {
  const line = plainLine(args);
  if (line === undefined || console._stdout !== directStdout || console[indentKey] || logChannel.hasSubscribers) {
    apply(generalLog, console, args);
  } else {
    writeText(1, line);
  }
};

function plainLine(args: unknown[]): string | undefined {
  let line = "";
  for (let i = 0; i < args.length; i++) {
    const value = args[i];
    if (typeof value === "string") {
      if (i === 0 && args.length > 1 && indexOfText(value, "%") >= 0) return undefined;
    } else if ((typeof value !== "number" && typeof value !== "boolean") || is(value, -0) || isStyled()) {
      return undefined;
    }
    line += i === 0 ? value : ` ${value}`;
  }
  return `${line}\n`;
}

function isStyled(): boolean {
  return defaultOptions.colors || defaultOptions.numericSeparator || hasVariable("FORCE_COLOR");
}

/** A failed `console.assert` only prints, as in Node, but a batch must know of it. No error means that it held. */
export const consoleAssertion = {
  onResult(error?: Error): void {
    if (error) call("process.assertion_failed", chainOf(error, toText));
  },
};

for (const owner of [console, console.Console.prototype]) {
  const print = owner.assert;
  owner.assert = function assert(this: unknown, ...args: unknown[]): void {
    if (args[0]) return consoleAssertion.onResult();
    const detail = typeof args[1] === "string" ? `: ${args[1]}` : "";
    consoleAssertion.onResult(new primordials.Error(`console.assert${detail}`));
    apply(print, this, args);
  };
}

// These speak to an inspector, and do nothing in Node either while none is attached.
Object.assign(console, {
  profile() {},
  profileEnd() {},
  timeStamp() {},
  context: () => Object.fromEntries(Object.keys(console).map((name) => [name, () => {}])),
  createTask: () => ({ run: (task: () => unknown) => task() }),
});

defineGlobal("console", console);
