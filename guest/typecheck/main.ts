// The guest of `check --types`. This file runs once, at build time; a check starts from the memory that it leaves.

import ts from "typescript";
import { entryPath, parseEntry } from "./entry.ts";
import { call, hooks, type Position } from "./host.ts";
import { declarersOf, testGlobals } from "./globals.ts";
import { OPTIONS, ROOTS } from "./library.ts";
import { createHost } from "./roots.ts";

const DECLARATIONS = "/secure-exec/declarations.d.ts";

/** What the compiler objects to, but the runtime accepts. */
const ACCEPTED = new Set([
  1108, // top-level `return`
  7016, // a package without types
  7026, // JSX without types
]);

/** As `moduleDetection: "force"` has it: a file's names are its own, even with no `import` or `export`. */
const AS_MODULE: ts.CreateSourceFileOptions = {
  languageVersion: ts.ScriptTarget.ESNext,
  setExternalModuleIndicator: (ts as any).getSetExternalModuleIndicator(OPTIONS),
};

function check(): void {
  const request = call("types.request");
  const entry = parseEntry(entryPath(request), call("types.source"), AS_MODULE);
  const declarations = ts.createSourceFile(DECLARATIONS, call("types.declarations"), AS_MODULE);
  const given = new Map([declarations, entry].map((file) => [file.fileName, file]));
  const options = {
    ...OPTIONS,
    strict: request.language.startsWith("ts"),
    skipLibCheck: false, // only the given files are asked about
    ...ts.convertCompilerOptionsFromJson(request.compilerOptions, "/").options,
  };
  const host = createHost(given, request);
  const roots = [...ROOTS, ...testGlobals(request, entry, host), ...given.keys()];
  const diagnose = (more: string[]) => {
    const program = ts.createProgram([...roots, ...more], options, host);
    return [...given.values()].flatMap((file) => problemsOf(file, program));
  };

  let problems = diagnose([]);
  // Most `@types` packages declare no global, and some take seconds to parse. So each waits until it is missed.
  const declarers = declarersOf(problems, request, host).filter((path) => !roots.includes(path));
  if (declarers.length) problems = diagnose(declarers);

  for (const { file, code, messageText, start = 0, length = 0 } of problems) {
    if (ACCEPTED.has(code)) continue;
    const message = ts.flattenDiagnosticMessageText(messageText, "\n");
    call("types.report", file!.fileName !== DECLARATIONS, code, message, positionOf(start, file!), positionOf(start + length, file!));
  }
}

function positionOf(offset: number, file: ts.SourceFile): Position {
  const { line, character } = file.getLineAndCharacterOfPosition(offset);
  return [line + 1, character + 1];
}

function problemsOf(file: ts.SourceFile, program: ts.Program): readonly ts.Diagnostic[] {
  const syntactic = program.getSyntacticDiagnostics(file);
  return ts.sortAndDeduplicateDiagnostics<ts.Diagnostic>(syntactic.length ? syntactic : program.getSemanticDiagnostics(file));
}

hooks.run = () => {
  try {
    check();
  } catch (error) {
    if (!(error instanceof RangeError && error.message.includes("call stack"))) throw error;
    call("types.too_deep");
  }
};
