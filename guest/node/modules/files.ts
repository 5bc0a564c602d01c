// Where a specifier leads, and what the file there holds. The host decides both.

import { markSyntaxError } from "../../core/failure.ts";
import { indexOfText, lastIndexOfText, parseJson, sliceText, startsWith } from "../../core/intrinsics.ts";
import { type Callable, native, type Variable } from "../../core/native.ts";
import { call } from "../../core/ops.ts";
import { framesOf } from "../../core/stack.ts";
import { codedError } from "../coded-error.ts";
import { builtinId } from "./builtins.ts";

export const COMMONJS_PARAMETERS = ["exports", "require", "module", "__filename", "__dirname"];

export type Compiled =
  | { kind: "commonjs"; body: Callable }
  | { kind: "json"; text: string }
  | { kind: "module"; meta: Record<string, unknown> };

/** The name of a job's tests. Code that took it would get their modules, and could have their lines quoted. */
export const reserved = { name: "" };

/** The host's opinion of each module, by its name. */
export const isWorthCaching: Record<string, true | undefined> = Object.create(null);

/** The path of a file, or `node:` and the id of a built-in. */
export function resolve(specifier: string, importer: string, mode: "import" | "require"): string {
  const id = builtinId(specifier);
  if (id !== undefined) return `node:${id}`;
  if (startsWith(specifier, "node:")) {
    throw codedError(Error, "ERR_UNKNOWN_BUILTIN_MODULE", `No such built-in module: ${specifier}`);
  }
  const found = call("module.resolve", specifier, importer, mode);
  return typeof found === "string" ? found : resolve(found[0], found[1], mode);
}

const last = { importer: "", scope: "" };

/** Requests with the same key lead to the same file. Outside a package, each file may have a tsconfig.json of its own. */
export function requestKey(specifier: string, importer: string): string {
  if (importer !== last.importer) {
    last.importer = importer;
    const isInPackage = indexOfText(importer, "/node_modules/", 0) >= 0;
    last.scope = isInPackage ? `${folderOf(importer)}/*${sliceText(importer, -3)}` : importer; // TypeScript has its own order
  }
  return `${last.scope}\0${specifier}`;
}

/** An ES module is defined under the name `path + query`. */
export function compileFile(path: string, query: string, mode: "import" | "require"): Compiled {
  let answer: string;
  try {
    answer = call("module.load", path, query, mode);
  } catch (error: any) {
    if (error.code === "ERR_SYNTAX") placeError(error, path + query, error.line, error.column);
    throw error;
  }
  const end = indexOfText(answer, "\0", 0);
  if (end < 0) return compileWithCache(path + query, answer);
  return compile(sliceText(answer, end + 1), path + query, sliceText(answer, 0, end), 0);
}

function compileWithCache(name: string, format: string): Compiled {
  refuseReserved(name);
  isWorthCaching[name] = true;
  native.spreadNames(); // with an entry or without, so that both take the same memory
  const bytecode = call("compiled.bytecode", name);
  if (!bytecode) return compile(call("module.code", name)!, name, format, 0);
  const read = native.readBytecode(bytecode);
  return typeof read === "function" ? { kind: "commonjs", body: read } : { kind: "module", meta: read };
}

/** The format `detect` is tried as CommonJS and then as an ES module, as in Node. */
export function compile(code: string, name: string, format: string, flags: number, inherited?: Variable[]): Compiled {
  refuseReserved(name);
  if (format === "json") return { kind: "json", text: code };
  let asCommonJs: object | undefined;
  if (format !== "module") {
    try {
      return { kind: "commonjs", body: native.compileFunction(code, name, COMMONJS_PARAMETERS, flags) };
    } catch (error: any) {
      if (format === "commonjs") throw markSyntaxError(error);
      asCommonJs = error;
    }
  }
  try {
    return { kind: "module", meta: native.defineModule(code, name, flags, inherited) };
  } catch (asModule: any) {
    throw markSyntaxError(asCommonJs && isFurther(asCommonJs, asModule) ? asCommonJs : asModule);
  }
}

export function parseJsonFile(text: string, path: string): unknown {
  try {
    return parseJson(text);
  } catch (error: any) {
    error.message = `${path}: ${error.message}`;
    throw error;
  }
}

/** Make a position in a file the first frame of `error`. */
export function placeError(error: object, name: string, line: number, column: number): void {
  framesOf(error).unshift(["", name, line, column, false]);
}

export function folderOf(path: string): string {
  const end = lastIndexOfText(path, "/");
  return sliceText(path, 0, end > 0 ? end : 1);
}

function refuseReserved(name: string): void {
  if (name && name === reserved.name) throw codedError(Error, "ERR_ACCESS_DENIED", `${name} is the name of the tests`);
}

/** When neither reading parses, the one that got further is the one that the author meant. */
function isFurther(first: object, second: object): boolean {
  const [a, b] = [framesOf(first)[0], framesOf(second)[0]];
  return a !== undefined && b !== undefined && (a[2] - b[2] || a[3] - b[3]) > 0;
}
