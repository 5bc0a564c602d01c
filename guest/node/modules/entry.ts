// Starting the snippet's own file, as CommonJS or as an ES module.

import { indexOfText, onSettled } from "../../core/intrinsics.ts";
import { CompileFlags, native } from "../../core/native.ts";
import { runCallback, runMicrotasks } from "../ticks.ts";
import { endWithFailure, reportUncaught } from "../uncaught.ts";
import { type OnShown, runMain } from "./commonjs.ts";
import { linkMain } from "./esm.ts";
import { nameBuiltinModules, nameRequire } from "./eval-names.ts";
import { compile, type Compiled } from "./files.ts";
import "./node-module.ts";

const AMBIGUOUS_AWAIT = /(?<![\w$.])await\s*(?=[([`+-])/g;

export interface Entry {
  path: string;
  code: string;
  format: string;
  keepsLastExpression: boolean;
  isEval: boolean;
  /** If it is CommonJS, this is called before its first line. */
  onShown?: OnShown;
}

/** Called when the top level has ended. It gets a way to read the value, unless the top level threw. */
export type OnFinished = (readValue?: () => unknown) => void;

export function startEntry(entry: Entry, onFinished: OnFinished): void {
  const { path, code, format, keepsLastExpression, isEval, onShown } = entry;
  const flags =
    CompileFlags.mayReturn |
    (keepsLastExpression ? CompileFlags.keepsCompletion : 0) |
    (onShown ? CompileFlags.showsVariables : 0);
  const compiled = parseEntry(code, path, isEval && format === "detect" && awaitsAmbiguously(code) ? "module" : format, flags);
  if (isEval) nameBuiltinModules(code);
  if (compiled.kind === "module") {
    if (isEval) nameRequire(entry);
    runModule(compiled.meta, path, onFinished);
  } else if (compiled.kind === "commonjs") {
    const { body } = compiled;
    runCallback(() => {
      onFinished();
      const value = runMain(body, path, onShown);
      onFinished(() => value);
    });
  }
}

/** As CommonJS, a top-level `await (x)` would parse as a call, and `await [x]` as a member. */
function awaitsAmbiguously(code: string): boolean {
  if (indexOfText(code, "await", 0) < 0) return false;
  const unambiguous = code.replace(AMBIGUOUS_AWAIT, "await void ");
  return unambiguous !== code && !parses(unambiguous, 0) && parses(unambiguous, CompileFlags.mayAwait);
}

function parses(body: string, flags: number): boolean {
  try {
    native.compileFunction(body, "", [], flags);
    return true;
  } catch {
    return false;
  }
}

function parseEntry(code: string, path: string, format: string, flags: number): Compiled {
  try {
    return compile(code, path, format, flags);
  } catch (error) {
    endWithFailure(error, "ERR_SYNTAX");
  }
}

export function runModule(meta: Record<string, unknown>, path: string, onFinished: OnFinished, linkRoot?: () => void): void {
  const readValue = () => readModuleValue(path);
  const onError = (error: unknown) => {
    onFinished();
    reportUncaught(error, true);
  };
  runCallback(() => {
    linkMain(path, meta, "", linkRoot);
    onSettled(native.evaluateModule(path), () => onFinished(readValue), onError);
    runMicrotasks(); // Node starts a module from a microtask, so promises come before ticks
  });
}

export function readModuleValue(name: string): unknown {
  const namespace = native.moduleNamespace(name);
  return "default" in namespace ? namespace.default : native.moduleCompletion(name);
}
