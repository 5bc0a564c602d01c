// Where a file imports something. The engine does not say, so the file is parsed again once an import has failed.

import type { AnyNode, Identifier, Literal } from "acorn";
import { call } from "../../core/ops.ts";
import { requireBuiltin } from "../loader.ts";
import { placeError } from "./files.ts";
import { visitNodes } from "./parser.ts";

const { byteLength } = requireBuiltin("buffer").Buffer;

/** A program may catch the error and go on, so placing it must cost little: this is about half a second. */
const MOST_PARSED = 1 << 17;

interface Site {
  specifier: string;
  offset: number;
  /** Each export that it asks for, and where. */
  names: [name: unknown, offset: number][];
}

/** A loop of failing imports asks about one file again and again. */
let last: { code: string; sites: Site[] } | undefined;

/** Make the import of `specifier` in `importer`, or of `name` from it, the first frame of `error`. */
export function pointAtImport(error: Error, importer: string, specifier: string, name: string | null): Error {
  const code = call("module.code", importer);
  const offset = code ? offsetOf(code, specifier, name) : undefined;
  if (offset !== undefined) {
    const lines = code!.slice(0, offset).split(/\r\n?|[\n\u2028\u2029]/);
    placeError(error, importer, lines.length, byteLength(lines[lines.length - 1]) + 1);
  }
  return error;
}

function offsetOf(code: string, specifier: string, name: string | null): number | undefined {
  const mentions = mentionsOf(specifier, code);
  // A specifier that is quoted only once can be nowhere else, so an optional package that is absent costs no parsing.
  const only = mentions.size === 1 ? [...mentions][0] : undefined;
  if (mentions.size === 0 || (only !== undefined && name === null)) return only;
  if (last?.code !== code) last = { code, sites: sitesIn(code.slice(0, MOST_PARSED)) };
  const sites = last.sites.filter((site) => site.specifier === specifier);
  const named = sites.flatMap((site) => site.names).find((each) => each[0] === name);
  return named?.[1] ?? sites[0]?.offset ?? only;
}

function sitesIn(code: string): Site[] {
  const sites: Site[] = [];
  const visit = (node: AnyNode) => {
    if (!("source" in node) || node.source?.type !== "Literal") return;
    const names = "specifiers" in node ? node.specifiers.map((each) => [exportOf(each), each.start]) : [];
    sites.push({ specifier: `${node.source.value}`, offset: node.source.start, names: names as Site["names"] });
  };
  try {
    visitNodes(code, true, visit);
  } catch {
    // The text was cut short, or is CommonJS that a module's grammar cannot read. What was found so far holds.
  }
  return sites;
}

/** The export that one part of an `import` or an `export ... from` asks for. */
export function exportOf(specifier: AnyNode): string | undefined {
  if (specifier.type === "ImportDefaultSpecifier") return "default";
  if (specifier.type === "ImportSpecifier") return nameOf(specifier.imported);
  return specifier.type === "ExportSpecifier" ? nameOf(specifier.local) : undefined;
}

export function nameOf(node: Identifier | Literal): string {
  return node.type === "Identifier" ? node.name : `${node.value}`;
}

/** The first and the last place where the text has `specifier` in each kind of quotes. */
function mentionsOf(specifier: string, code: string): Set<number> {
  const offsets = [...`"'\``].flatMap((quote) => {
    const quoted = quote + specifier + quote;
    return code.includes(quoted) ? [code.indexOf(quoted), code.lastIndexOf(quoted)] : [];
  });
  return new Set(offsets);
}
