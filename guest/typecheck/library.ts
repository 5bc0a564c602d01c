// The declarations of what the runtime offers. They are parsed and bound once, at build time.

import ts from "typescript";

declare const require: (name: "declarations") => Record<"runtime" | "testing", Record<string, string>>;

const PACKAGES = "/secure-exec/node_modules";
/** The declarations of Jest and Vitest, which stay text until a test file needs them. */
export const TEST_PACKAGES = "/secure-exec/testing/node_modules";
export const TEST_GLOBALS = "/secure-exec/testing/globals.d.ts";
const GLOBALS = "/secure-exec/globals.d.ts";

export const OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ESNext,
  lib: ["lib.esnext.d.ts"],
  types: [],
  typeRoots: [`${PACKAGES}/@types`],
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  moduleDetection: ts.ModuleDetectionKind.Force,
  customConditions: ["node"],
  jsx: ts.JsxEmit.React,
  allowImportingTsExtensions: true,
  allowJs: true,
  checkJs: true,
  libReplacement: false,
  noEmit: true,
  skipLibCheck: true,
};

export const ROOTS = [`${PACKAGES}/@types/node/index.d.ts`, GLOBALS];

const { runtime, testing } = require("declarations");
const texts = new Map<string, string>();
for (const [name, text] of Object.entries(runtime)) texts.set(`${PACKAGES}/${name}`, text);
for (const [name, text] of Object.entries(testing)) texts.set(`${TEST_PACKAGES}/${name}`, text);
texts.set(TEST_GLOBALS, 'declare const assert: typeof import("node:assert");');
texts.set(GLOBALS, "declare var inputs: Record<string, any>;");

// Parsed, declarations take 60 times their size. These large, rare ones stay text until a file imports them.
export const deferred = new Map<string, string>();
for (const id of ["cluster", "http2", "inspector", "repl", "sqlite", "test"]) {
  const paths = [...texts.keys()].filter((path) => path.startsWith(`${PACKAGES}/@types/node/${id}.`));
  deferred.set(deferredPath(id), paths.map((path) => texts.get(path)).join(""));
  for (const path of paths) texts.set(path, "");
}

/** The key in `deferred` that would declare a built-in module. */
export function deferredPath(specifier: string): string {
  return `/secure-exec/deferred/${specifier.replace(/^node:|\/.*/g, "")}.d.ts`;
}

export const isInLibrary = (path: string) => texts.has(path);

const files = new Map<string, ts.SourceFile>();
const resolutions = new Map<string, ts.ResolvedModuleWithFailedLookupLocations>();

export function resolveInLibrary(name: string, importer: string): ts.ResolvedModuleWithFailedLookupLocations {
  const key = `${importer}\0${name}`;
  if (!resolutions.has(key)) {
    resolutions.set(key, { resolvedModule: ts.resolveModuleName(name, importer, OPTIONS, libraryHost).resolvedModule });
  }
  return resolutions.get(key)!;
}

export const libraryHost: ts.CompilerHost = {
  fileExists: isInLibrary,
  readFile: (path) => texts.get(path),
  getSourceFile(path, options) {
    const text = texts.get(path);
    if (text !== undefined && !files.has(path)) files.set(path, ts.createSourceFile(path, text, options));
    return files.get(path);
  },
  resolveModuleNameLiterals: (names, importer) => names.map(({ text }) => resolveInLibrary(text, importer)),
  getDefaultLibLocation: () => `${PACKAGES}/typescript/lib`,
  getDefaultLibFileName: () => `${PACKAGES}/typescript/lib/lib.esnext.d.ts`,
  getCurrentDirectory: () => "/",
  getCanonicalFileName: (path) => path,
  useCaseSensitiveFileNames: () => true,
  getNewLine: () => "\n",
  writeFile() {
    throw new Error("A check writes nothing");
  },
};

const program = ts.createProgram(ROOTS, OPTIONS, libraryHost);
const [problem] = [...program.getOptionsDiagnostics(), ...program.getGlobalDiagnostics()];
if (problem) throw new Error(ts.flattenDiagnosticMessageText(problem.messageText, "\n"));
