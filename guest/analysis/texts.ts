// What is known of a string, and what Node's functions for paths and URLs make of it.

import { process, requireBuiltin } from "../node/loader.ts";

const path = requireBuiltin("path");
const os = requireBuiltin("os");
const { fileURLToPath, pathToFileURL, URL } = requireBuiltin("url");

export interface Text {
  /** All of it, or else how it starts. */
  known: string;
  isWhole: boolean;
  /** A `URL` object, which `fs` does not take for a path's text. */
  isUrl?: boolean;
}

export const UNKNOWN: Text = { known: "", isWhole: false };

const LONGEST = 1 << 16;
/** Until a slash ends the host, what follows could lengthen it, or make it a user's name. */
const HAS_ORIGIN = /^[\0- ]*[a-z][a-z\d+.-]*:[/\\]{2}[^/\\?#\t\n\r][^/\\?#]*[/\\?#]/i;
/** Nothing that follows could make it an absolute URL, or one that starts with `//`. */
const STAYS_RELATIVE = /^(?:\/[^/\\\s]|[^:/\\\0- ]+\/|[^:/\\\0- ]*[?#])/;

/** Each is given whole strings, and reaches nothing outside the VM. */
export const PURE_FUNCTIONS = new Map<string | undefined, (...args: string[]) => string>([
  ["encodeURI", encodeURI],
  ["encodeURIComponent", encodeURIComponent],
  ["node:os.homedir", os.homedir],
  ["node:os.tmpdir", os.tmpdir],
  ["node:path.dirname", path.dirname],
  ["node:path.join", path.join],
  ["node:path.normalize", path.normalize],
  ["node:path.resolve", path.resolve],
  ["node:process.cwd", process.cwd],
  ["node:url.fileURLToPath", fileURLToPath],
]);

/** The strings that a run gives the file at `file`. */
export function givenString(api: string | undefined, file: string): string | undefined {
  switch (api) {
    case "__filename":
    case "import.meta.filename":
      return file;
    case "__dirname":
    case "import.meta.dirname":
      return path.dirname(file);
    case "import.meta.url":
      return pathToFileURL(file).href;
    case "node:process.execPath":
      return process.execPath;
  }
  return undefined;
}

export function whole(known: string): Text {
  return known.length > LONGEST ? UNKNOWN : { known, isWhole: true };
}

/** `textOf` is not asked about the parts that follow an unknown one. */
export function join<Part>(parts: Part[], textOf: (part: Part) => Text): Text {
  let known = "";
  for (const part of parts) {
    const text = textOf(part);
    known += text.known;
    if (known.length > LONGEST) return UNKNOWN;
    if (!text.isWhole) return { known, isWhole: false };
  }
  return whole(known);
}

export function hasOrigin({ known, isWhole }: Text): boolean {
  return isWhole || HAS_ORIGIN.test(known);
}

/** `new URL(input, base)`. */
export function toUrl(input: Text, base?: Text): Text {
  const absolute = hasOrigin(input) && URL.parse(input.known);
  const isRelative = !absolute && base && hasOrigin(base) && (input.isWhole || STAYS_RELATIVE.test(input.known));
  const url = absolute || (isRelative && URL.parse(input.known, base.known));
  if (!url) return UNKNOWN;
  if (isRelative && !base.isWhole) return { known: `${url.origin}/`, isWhole: false, isUrl: true };
  return { known: url.href, isWhole: input.isWhole, isUrl: true };
}

export function originOf({ known }: Text): Text {
  return whole(new URL(known).origin);
}

/** What is still known of a URL once these of its members have been set. */
export function afterChanges({ known, isWhole }: Text, keys: Set<string | undefined>): Text {
  const isPathKnown = isWhole || /[?#]/.test(known);
  const { origin, pathname } = new URL(known);
  const others = [...keys].filter((key) => key !== "search" && key !== "hash");
  if (others.some((key) => key !== "pathname")) return UNKNOWN;
  return { known: others.length || !isPathKnown ? `${origin}/` : `${origin}${pathname}?`, isWhole: false, isUrl: true };
}
