// To `import`, a specifier is a URL.

import { startsWith } from "../../core/intrinsics.ts";
import { codedError } from "../coded-error.ts";
import { requireBuiltin } from "../loader.ts";
import { requestKey, resolve } from "./files.ts";

const { fileURLToPath, pathToFileURL, URL } = requireBuiltin("url");
const { dataURLProcessor } = requireBuiltin("internal/data_url");
const { Buffer } = requireBuiltin("buffer");

const SCHEME = /^(?!node:|npm:)[a-z][a-z\d+.-]*:/i;
const PATH = /^\.{0,2}\//;
const SPECIAL = /[%?#\\\t\n\r]| $/;
const QUERY = /(?!^)[?#].*/s;
const ENCODED_SLASH = /%2f|%5c/i;

export interface Location {
  /** A file's path, or a `node:` or `data:` URL. */
  path: string;
  query: string;
}

/** A large package asks for the same few files thousands of times. */
const located: Record<string, Location | undefined> = Object.create(null);

export function locate(specifier: string, importer: string): Location {
  if (startsWith(specifier, "node:")) return { path: resolve(specifier, importer, "import"), query: "" };
  return (located[requestKey(specifier, importer)] ??= search(specifier, importer));
}

/** `import.meta.resolve`. As in Node, a file that is named by its path need not exist. */
export function resolveToUrl(specifier: string, importer: string): string {
  if (SCHEME.test(specifier)) return new URL(specifier).href;
  if (PATH.test(specifier)) return new URL(specifier, urlOf(importer)).href;
  const { path, query } = locate(specifier, importer);
  return urlOf(path) + query;
}

export function urlOf(path: string): string {
  return startsWith(path, "/") ? pathToFileURL(path).href : path;
}

export function readDataUrl(url: string): { format: "module" | "json"; text: string } {
  const data = dataURLProcessor(new URL(url));
  if (data === "failure") throw codedError(TypeError, "ERR_INVALID_URL", "Invalid URL");
  const type: string = data.mimeType.essence;
  const text = Buffer.from(data.body).toString();
  if (type === "application/json") return { format: "json", text };
  if (type === "text/javascript" || type === "application/javascript") return { format: "module", text };
  throw codedError(RangeError, "ERR_UNKNOWN_MODULE_FORMAT", `Unknown module format: ${type} for URL ${url}`);
}

function search(specifier: string, importer: string): Location {
  if (SCHEME.test(specifier)) {
    const url = new URL(specifier);
    if (url.protocol === "data:") return { path: specifier, query: "" };
    if (url.protocol === "file:") return locateFile(url, importer);
    const message = "Only URLs with a scheme in: file, data, and node are supported by the default ESM loader.";
    throw codedError(Error, "ERR_UNSUPPORTED_ESM_URL_SCHEME", `${message} Received protocol '${url.protocol}'`);
  }
  if (!SPECIAL.test(specifier)) return { path: resolve(specifier, importer, "import"), query: "" };
  if (PATH.test(specifier)) return locateFile(new URL(specifier, urlOf(importer)), importer);
  return { path: resolve(specifier, importer, "import"), query: QUERY.exec(specifier)?.[0] ?? "" };
}

function locateFile(url: any, importer: string): Location {
  if (ENCODED_SLASH.test(url.pathname)) {
    const message = `Invalid module "${url.pathname}" must not include encoded "/" or "\\" characters`;
    throw codedError(TypeError, "ERR_INVALID_MODULE_SPECIFIER", `${message} imported from ${importer}`);
  }
  return { path: resolve(fileURLToPath(url), importer, "import"), query: url.search + url.hash };
}
