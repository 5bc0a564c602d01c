// The files that declare globals besides the runtime's: those of tests, and those of installed `@types` packages.
// Of two declarations of a name, the compiler keeps the first, and reports the clash in files that we do not ask about.

import ts from "typescript";
import { call, type Request } from "./host.ts";
import { isInLibrary, OPTIONS, TEST_GLOBALS } from "./library.ts";

const IMPORTED_FRAMEWORK = /\b(?:from|require\(|import\(?)\s*["'`](vitest|@jest\/globals)["'`]/;
const DECLARATION = /\b(?:var|let|const|function|class|enum|interface|type|namespace|module)\s+([\w$]+|["'][^"'\n]+)/g;
const REFERENCED_PATH = /^\/\/\/\s*<reference\s+path=["']([^"']+)/gm;
/** "Cannot find name", "namespace" or "module", with each of their hints. */
const NOT_FOUND = new Set([2304, 2307, 2503, 2552, 2580, 2581, 2582, 2583, 2584, 2591, 2592, 2593, 2833, 2867, 2868, 2882]);

const unquoted = (name: string) => name.replace(/["']/g, "");

export function testGlobals(request: Request, entry: ts.SourceFile, host: ts.CompilerHost): string[] {
  if (!request.framework) return [];
  const filesOf = (...names: string[]) => entriesOf(names, request, host);
  const imported = IMPORTED_FRAMEWORK.exec(entry.text)?.[1];
  if ((imported ?? request.framework) === "vitest") return [...filesOf("vitest/globals"), TEST_GLOBALS];

  const [jest] = filesOf("jest");
  const others = filesOf("mocha", "jasmine");
  const installedFirst = isInLibrary(jest) ? [...others, jest] : [jest, ...others];
  return [...installedFirst, TEST_GLOBALS, ...(/\bvi\./.test(entry.text) ? filesOf("vitest/globals") : [])];
}

/** The entries of the installed `@types` packages that may declare a name which was not found. */
export function declarersOf(problems: ts.Diagnostic[], request: Request, host: ts.CompilerHost): string[] {
  const missing = new Set<string>();
  for (const { code, file, start = 0, length = 0 } of problems) {
    if (NOT_FOUND.has(code)) missing.add(unquoted(file!.text.slice(start, start + length)));
  }
  if (!missing.size) return [];
  return installedEntries(request, host).filter((entry) => {
    const text = host.readFile(entry) ?? "";
    const folder = entry.slice(0, entry.lastIndexOf("/"));
    const parts = Array.from(text.matchAll(REFERENCED_PATH), ([, path]) => host.readFile(`${folder}/${path}`) ?? "");
    return [text, ...parts].some((part) => part.matchAll(DECLARATION).some(([, name]) => missing.has(unquoted(name))));
  });
}

/** The nearest copy of each. Node's declarations are always our own, which match the runtime. */
function installedEntries(request: Request, host: ts.CompilerHost): string[] {
  const { path, packageFolders } = request;
  const above = Array.from(path.matchAll(/(?!^)\//g), ({ index }) => `${path.slice(0, index)}/node_modules`).reverse();
  const names = new Set([...above, ...packageFolders].flatMap((folder) => call("types.installed", folder)));
  names.delete("node");
  return entriesOf([...names], request, host);
}

/** What `/// <reference types>` would give for each name, leaving out those that lead nowhere. */
function entriesOf(names: string[], { path }: Request, host: ts.CompilerHost): string[] {
  const found = host.resolveTypeReferenceDirectiveReferences!(names, path, undefined, OPTIONS, undefined, undefined);
  return found.flatMap((each) => each.resolvedTypeReferenceDirective?.resolvedFileName ?? []);
}
