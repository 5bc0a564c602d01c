// A module's exports must be known before it runs, so those of CommonJS are read from its text, as Node does.

import { type Exports, parse } from "cjs-module-lexer"; // as builder/cjs_lexer.py has edited it
import { parseJson } from "../../core/intrinsics.ts";
import { call } from "../../core/ops.ts";
import { isWorthCaching } from "./files.ts";

/** The names that a loaded file exports, and the specifiers whose names it adds to them. */
export function lexExports(path: string): Exports {
  try {
    const cached = isWorthCaching[path] && call("compiled.exports", path);
    return cached ? parseJson(cached) : parse(call("module.code", path) ?? "");
  } catch {
    return { exports: [], reexports: [] }; // as in Node, it still has a default export
  }
}
