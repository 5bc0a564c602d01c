// What the tests see: the candidate's top-level names, their own test functions, and modules of their own.

// @ts-expect-error: its declarations are a package of their own, too large to install for one function
import isEqual from "lodash-es/isEqual.js";
import { type Callable, native, type Variable } from "../core/native.ts";
import type { Framework } from "../frameworks/contract.ts";
import { builtinId, requirePublic } from "../node/modules/builtins.ts";
import { COMMONJS_PARAMETERS } from "../node/modules/files.ts";
import { assert, strictAssert } from "./assert.ts";
import { frameworks } from "./frameworks.ts";
import { nodeTest } from "./node-test.ts";

const OWN_NAMES = [...new Set([...COMMONJS_PARAMETERS, "assert", ...Object.values(frameworks).flatMap((each) => Object.keys(each.globals))])];

/** Tests lean on these, so a candidate's declaration of one stays its own. It may still export it. */
const RESERVED = new Set([
  ..."this new.target arguments <ret> eval undefined NaN Infinity globalThis global console Buffer".split(" "),
  ..."Array BigInt Boolean Date Function JSON Map Math Number Object Promise Reflect RegExp Set String Symbol".split(" "),
  ..."Error RangeError TypeError isFinite isNaN parseFloat parseInt structuredClone".split(" "),
  ..."queueMicrotask setImmediate setInterval setTimeout clearImmediate clearInterval clearTimeout".split(" "),
]);

const USE_OF_PROCESS = /\bprocess\??[.[]|\}\s*=\s*process\b(?!\s*\()/;

const OWN_MODULES: Record<string, object | undefined> = {
  __proto__: null as any,
  "node:assert": assert,
  "node:assert/strict": strictAssert,
  "node:test": nodeTest,
  "secure-exec:lodash": { isEqual }, // what MBXP's tests compare with
  ...frameworks.jest.modules,
  ...frameworks.vitest.modules,
};

/** The variables that the tests inherit, as `native.linkCall` takes them. The tests' own are there first, and stay. */
export const scope: Record<string, unknown> = Object.create(null);
const setOwnNames = native.compileBuiltin(`return (values) => ({ ${OWN_NAMES} } = values)`, "node:internal/secure-exec", OWN_NAMES)();
native.shareVariables(setOwnNames, scope);

/** Fill the scope, and list what `code` may use of it. `candidate` is its closure, or the name of its module. */
export function inheritedBy(code: string, values: Record<string, unknown>, candidate?: Callable | string): Variable[] {
  setOwnNames(values);
  const inherited: Variable[] = [];
  for (const name in values) if (code.includes(name)) inherited.push([name, false]);
  for (const variable of candidate === undefined ? [] : native.shareVariables(candidate, scope)) {
    const name = variable[0];
    // `process` is also an ordinary name for a function.
    const isReserved = RESERVED.has(name) || (name === "process" && USE_OF_PROCESS.test(code));
    if (!isReserved && code.includes(name)) inherited.push(variable);
  }
  return inherited;
}

/** A module that tests get their own version of. */
export function ownModule(specifier: string): object | undefined {
  const id = builtinId(specifier);
  return OWN_MODULES[id === undefined ? specifier : `node:${id}`];
}

/** The same, or any of Node's modules, which then passes no loader that a candidate can hook. */
export function ownOrBuiltinModule(specifier: string): object | undefined {
  const id = builtinId(specifier);
  return ownModule(specifier) ?? (id === undefined ? undefined : requirePublic(id));
}

/** The framework that `code` imports, if any. */
export function importedFramework(code: string): Framework | undefined {
  if (!code.includes("vitest") && !code.includes("@jest/")) return undefined; // far quicker than the search
  const found = /\b(?:from|require\(|import\(?)\s*["'`](vitest|@jest\/globals)["'`]/.exec(code);
  return found ? frameworks[found[1] === "vitest" ? "vitest" : "jest"] : undefined;
}
