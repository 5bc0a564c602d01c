// Resolves each import of a source by the steps that a run takes. No file that it leads to is read.

import type { AnyNode } from "acorn";
import { unsupported } from "../core/errors.ts";
import { builtinId, isSupported } from "../node/modules/builtins.ts";
import { resolve } from "../node/modules/files.ts";
import { locate } from "../node/modules/urls.ts";
import { tell } from "./host.ts";
import type { Call, Values } from "./values.ts";

const COMPUTED = "This import is computed: use run --dry-run to see what it loads";
/** A run of a test file supplies these, installed or not. */
const FOR_TESTS = ["@jest/globals", "vitest", "node:test"];

/** `sources` are the specifiers of `import`, `import()` and `export ... from`. */
export function checkImports(sources: AnyNode[], calls: Call[], values: Values, importer: string, isTestFile: boolean): void {
  const check = (at: AnyNode, specifier: string | undefined, mode: "import" | "require") => {
    if (specifier === undefined) return tell("check.finding", at.start, "NOTE_COMPUTED_IMPORT", COMPUTED);
    if (isTestFile && FOR_TESTS.includes(specifier)) return;
    try {
      checkTarget(mode === "import" ? locate(specifier, importer).path : resolve(specifier, importer, mode));
    } catch (error: any) {
      const code = error.code === "MODULE_NOT_FOUND" ? "ERR_MODULE_NOT_FOUND" : error.code;
      tell("check.finding", at.start, code ?? "ERR_INVALID_MODULE_SPECIFIER", error.message.split("\nRequire stack:")[0]);
    }
  };

  for (const source of sources) check(source, values.string(source), "import");
  for (const { callee, arguments: given } of calls) {
    const api = values.api(callee);
    if (api !== "require" && api !== "foreign require") continue;
    const specifier = values.string(given[0]);
    const isKnown = api === "require" || (specifier !== undefined && builtinId(specifier) !== undefined);
    check(given[0], isKnown ? specifier : undefined, "require");
  }
}

function checkTarget(path: string): void {
  if (path.startsWith("/")) tell("check.importable", path);
  else if (path.startsWith("node:") && !isSupported(path.slice(5))) throw unsupported(`The built-in module ${path}`);
}
