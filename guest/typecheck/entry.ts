// The file that is checked, read as the runtime would read it.

import ts from "typescript";
import type { Request } from "./host.ts";

const ENDINGS = { ts: /(?<!\.d)\.[cm]?ts$|\.d\.[cm]?ts$/, tsx: /\.tsx$/, js: /\.[cm]?js$/, jsx: /\.jsx$/ };

/** The compiler tells a file's language by its ending. */
export function entryPath({ path, language }: Request): string {
  return ENDINGS[language].test(path) ? path : `${path}.${language}`;
}

export function parseEntry(path: string, text: string, options: ts.ScriptTarget | ts.CreateSourceFileOptions) {
  const file = ts.createSourceFile(path, text, options);
  // The compiler skips the value of a top-level `return`. A `throw` of the same width is checked, and flows alike.
  let edited = "";
  walk(file, (node) => {
    if (ts.isReturnStatement(node) && node.expression) {
      edited += `${text.slice(edited.length, node.getStart(file))}throw `;
    }
    return !ts.isFunctionLike(node) && !ts.isClassLike(node) && !ts.isModuleDeclaration(node);
  });
  return edited ? ts.createSourceFile(path, edited + text.slice(edited.length), options) : file;
}

/** In source order. `visit` says whether to go into a node. */
function walk(parent: ts.Node, visit: (node: ts.Node) => boolean): void {
  ts.forEachChild(parent, (node) => {
    if (visit(node)) walk(node, visit);
  });
}
