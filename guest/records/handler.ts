// The function that gets the records: a file's default export, or the code of `eval`, compiled once.

import type { AnyNode } from "acorn";
import { markSyntaxError } from "../core/failure.ts";
import { type Callable, CompileFlags, native } from "../core/native.ts";
import { Module } from "../node/modules/commonjs.ts";
import { type Entry, startEntry } from "../node/modules/entry.ts";
import { nameBuiltinModules, nameRequire } from "../node/modules/eval-names.ts";
import { visitNodes } from "../node/modules/parser.ts";
import { runCallback } from "../node/ticks.ts";
import { endWithFailure } from "../node/uncaught.ts";

export type Handler = (it: unknown, index: number) => any;

const MAY_BE_MODULE = /\b(?:import|export)\b/;

export function loadHandler(entry: Entry, onLoaded: (handler: Handler) => void): void {
  const parts = entry.isEval ? takeApart(entry.code) : undefined;
  if (!parts) {
    runToEnd({ ...entry, keepsLastExpression: false }, (value) => onLoaded(exportedHandler(value, entry.path)));
    return;
  }
  nameBuiltinModules(entry.code);
  nameRequire(entry);
  const handler = compileBody(parts.body, entry.path, parts.names);
  if (!parts.imports) return runCallback(() => onLoaded(handler));
  const code = `${parts.imports}\n;export default [${parts.names}]`;
  runToEnd({ ...entry, code, format: "module" }, (imported) => onLoaded(handler.bind(undefined, ...imported)));
}

function runToEnd(entry: Entry, onValue: (value: any) => void): void {
  startEntry(entry, (readValue) => readValue && onValue(readValue()));
}

function exportedHandler(value: unknown, path: string): Handler {
  const exports = Module._cache[path]?.exports;
  const handler = [value, exports, exports?.default].find((each) => typeof each === "function");
  if (handler) return handler;
  const example = "export default (it, index) => ...";
  endWithFailure(new TypeError(`The file has no default export that is a function, to call with its input. Add: ${example}`));
}

/** Both texts have the layout of the code, so that every position holds in each. */
interface Parts {
  imports: string;
  /** What the imports declare. */
  names: string[];
  body: string;
}

/** Undefined for code with exports, which is treated as a file is. */
function takeApart(code: string): Parts | undefined {
  const parts: Parts = { imports: "", names: [], body: "" };
  let taken = 0;
  for (const node of MAY_BE_MODULE.test(code) ? moduleDeclarations(code) : []) {
    if (node.type === "ImportDeclaration") parts.names.push(...node.specifiers.map(({ local }) => local.name));
    else if (node.type !== "ExportNamedDeclaration" || node.declaration || node.specifiers.length > 0) return undefined;
    const [before, declaration] = [code.slice(taken, node.start), code.slice(node.start, node.end)];
    parts.imports += blank(before) + declaration;
    parts.body += `${before};${blank(declaration.slice(1))}`;
    taken = node.end;
  }
  parts.body += code.slice(taken);
  return parts;
}

function moduleDeclarations(code: string): AnyNode[] {
  const found: AnyNode[] = [];
  try {
    visitNodes(code, true, (node) => /^(?:Import|Export\w+)Declaration$/.test(node.type) && found.push(node));
  } catch {
    // The engine reports what is wrong with the rest.
  }
  return found;
}

/** The engine counts columns in bytes. */
function blank(text: string): string {
  return text.replace(/.+/g, (line) => " ".repeat(native.utf8Length(line)));
}

function compileBody(body: string, path: string, imported: string[]): Callable {
  // An async function costs a promise for each record.
  const flags = CompileFlags.mayReturn | CompileFlags.keepsCompletion | (body.includes("await") ? CompileFlags.mayAwait : 0);
  let failure: unknown;
  // Code may declare an `index` of its own.
  for (const parameters of [["it", "index"], ["it"]]) {
    try {
      return native.compileFunction(body, path, [...imported, ...parameters], flags);
    } catch (error) {
      failure = error;
    }
  }
  endWithFailure(markSyntaxError(failure));
}
