// Resolves each import of a source by the steps that a run takes. A file is read only to find a name that is asked of it.

import type { AnyNode, ExportAllDeclaration, ExportNamedDeclaration, ImportDeclaration, ImportExpression } from "acorn";
import { unsupported } from "../core/errors.ts";
import { builtinId, isSupported } from "../node/modules/builtins.ts";
import { resolve } from "../node/modules/files.ts";
import { exportOf } from "../node/modules/import-sites.ts";
import { answeredMembers } from "../node/modules/stand-ins.ts";
import { locate } from "../node/modules/urls.ts";
import { spanOf } from "./calls.ts";
import { whyMissing } from "./exports.ts";
import { type Place, placeOf, tell } from "./host.ts";
import type { Values } from "./values.ts";

export type Import = ImportDeclaration | ImportExpression | ExportAllDeclaration | ExportNamedDeclaration;

export interface Importer {
  path: string;
  code: string;
  isTestFile: boolean;
  /** The imports whose failure it catches. */
  caught: Set<AnyNode>;
  /** The modules whose unsupported members have findings of their own. */
  reported: Set<string>;
}

const COMPUTED = "This import is computed: use run --dry-run to see what it loads";
/** A run of a test file supplies these, installed or not. */
const FOR_TESTS = ["@jest/globals", "vitest", "node:test"];

export function checkImports(imports: Import[], values: Values, importer: Importer): void {
  // Jest and Vitest let a test import any name from a file.
  const isForgiven = importer.isTestFile && !importer.code.includes("node:test");
  for (const node of imports) {
    const specifier = values.string(node.source!);
    const target = checkSpecifier(specifier, placeOf(node.source!, node), node, importer);
    if (target && "specifiers" in node && (!isForgiven || target.startsWith("node:"))) checkNames(node, specifier!, importer.path);
  }
  for (const api of ["require", "foreign require"]) {
    for (const call of values.callsOf.get(api) ?? []) {
      if (!call.args.length) continue;
      const specifier = values.string(call.args[0]);
      const isKnown = api === "require" || (specifier !== undefined && builtinId(specifier) !== undefined);
      checkSpecifier(isKnown ? specifier : undefined, placeOf(spanOf(call.args[0], call), call.node), call.node, importer);
    }
  }
}

/** Gives where it leads, if nothing is wrong with that. */
function checkSpecifier(specifier: string | undefined, place: Place, node: AnyNode, importer: Importer): string | undefined {
  if (specifier === undefined) return void tell("check.finding", place, "NOTE_COMPUTED_IMPORT", COMPUTED);
  if (importer.isTestFile && FOR_TESTS.includes(specifier)) return undefined;
  if (importer.caught.has(node)) return void tell("check.optional", place);
  try {
    const isRequired = node.type === "CallExpression" || node.type === "NewExpression";
    const target = isRequired ? resolve(specifier, importer.path, "require") : locate(specifier, importer.path).path;
    if (target.startsWith("/")) tell("check.importable", target);
    else if (target.startsWith("node:") && isUseless(target, importer)) throw unsupported(`The built-in module ${target}`);
    return target;
  } catch (error: any) {
    return void tell("check.failed_import", place, specifier, codeOf(error), messageOf(error));
  }
}

/** A module that we lack loads, and fails when it is used. It is reported here unless we can tell how it is used. */
function isUseless(target: string, { code, reported }: Importer): boolean {
  const id = target.slice(5);
  return !isSupported(id) && !reported.has(target) && !answeredMembers(id).some((name) => code.includes(name));
}

function checkNames(node: ImportDeclaration | ExportNamedDeclaration, specifier: string, importer: string): void {
  try {
    for (const each of node.specifiers) {
      const name = exportOf(each);
      const reason = name === undefined ? undefined : whyMissing(name, specifier, importer);
      if (reason) tell("check.failed_import", placeOf(each, node), specifier, "ERR_MISSING_EXPORT", reason);
    }
  } catch (error: any) {
    const code = error instanceof SyntaxError ? "ERR_SYNTAX" : codeOf(error);
    tell("check.failed_import", placeOf(node.source!, node), specifier, "ERR_BROKEN_IMPORT", `Loading '${specifier}' fails with ${code}: ${messageOf(error)}`);
  }
}

function codeOf({ code }: { code?: string }): string {
  return code === "MODULE_NOT_FOUND" ? "ERR_MODULE_NOT_FOUND" : (code ?? "ERR_INVALID_MODULE_SPECIFIER");
}

/** A finding is one line, and says itself which file it is in. */
function messageOf({ message }: Error): string {
  return message.replace(/\nRequire stack:\n.*/, "").replaceAll("\n", ". ");
}
