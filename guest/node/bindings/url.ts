import { call } from "../../core/ops.ts";
import { codedError } from "../coded-error.ts";

// In the order of `updateActions` in Node's library.
const PARTS = ["protocol", "host", "hostname", "port", "username", "password", "pathname", "search", "hash", "href"] as const;
type Part = (typeof PARTS)[number];

/** A URL's text and where its parts lie, as compute/url.py gives them. */
type Parsed = readonly [href: string, components: readonly number[]];
const HOST_START = 2;
const HOST_END = 3;
const OMITTED = 0xffffffff;
const FILE_SCHEME = 6;

// The parser leaves such a path alone: no character to escape, and no segment that is empty or starts with a dot.
const PLAIN_PATH = /^(?:\/[\w@-][\w@.-]*)*\/?$/;

export default function url() {
  const urlComponents = new Uint32Array(9);

  function publish(parsed: Parsed | null): string | undefined {
    if (parsed === null) return undefined;
    urlComponents.set(parsed[1]);
    return parsed[0];
  }

  return {
    urlComponents,
    parse(text: string, base: string | undefined, mustBeValid: boolean) {
      const parsed = parse(text, base);
      if (parsed === null && mustBeValid) throw invalidUrl(text, base);
      return publish(parsed);
    },
    canParse: (text: string, base?: string) => parse(text, base) !== null,
    update: (href: string, action: number, value: string) => publish(update(href, PARTS[action] as Part, value)) ?? false,
    pathToFileURL: (path: string, isWindows: boolean, host?: string) => publish(fileUrl(path, isWindows, host)),
    format,
    domainToASCII,
    domainToUnicode: (domain: string) => call("url.idna_to_unicode", domainToASCII(domain)),
  };
}

function parse(text: string, base?: string): Parsed | null {
  return call("url.parse", text.toWellFormed(), base?.toWellFormed() ?? null) as Parsed | null;
}

function update(href: string, part: Part, value: string): Parsed | null {
  return call("url.update", href, part, value.toWellFormed()) as Parsed | null;
}

function fileUrl(path: string, isWindows: boolean, host: string | undefined): Parsed {
  if (host === undefined && path !== "" && PLAIN_PATH.test(path)) {
    return [`file://${path}`, [5, 7, 7, 7, OMITTED, 7, OMITTED, OMITTED, FILE_SCHEME]];
  }
  const escaped = path.replace(/[\0\t\n\r "#%?[\\\]^|~]/g, (character) =>
    isWindows && character === "\\" ? "/" : `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
  let parsed = parse(`file://${escaped.startsWith("/") ? "" : "/"}${escaped}`);
  if (parsed !== null && host !== undefined) parsed = update(parsed[0], "hostname", host);
  if (parsed === null) throw invalidUrl(path, host);
  return parsed;
}

function format(href: string, hasFragment: boolean, isUnicode: boolean, hasSearch: boolean, hasAuth: boolean): string {
  let parsed = parse(href) as Parsed;
  const clear = (part: Part) => (parsed = update(parsed[0], part, "") ?? parsed);
  if (!hasFragment) clear("hash");
  if (!hasSearch) clear("search");
  if (!hasAuth) {
    clear("username");
    clear("password");
  }
  if (!isUnicode) return parsed[0];
  const [start, end] = hostnameRange(parsed);
  return parsed[0].slice(0, start) + call("url.idna_to_unicode", parsed[0].slice(start, end)) + parsed[0].slice(end);
}

function domainToASCII(domain: string): string {
  const parsed = update("ws://x", "hostname", domain);
  return parsed === null ? "" : parsed[0].slice(...hostnameRange(parsed));
}

function hostnameRange([href, components]: Parsed): [start: number, end: number] {
  const start = components[HOST_START] as number;
  const end = components[HOST_END] as number;
  return [start < end && href[start] === "@" ? start + 1 : start, end];
}

function invalidUrl(input: string, base: string | undefined): Error {
  const error = codedError(TypeError, "ERR_INVALID_URL", "Invalid URL");
  return Object.assign(error, base === undefined ? { input } : { input, base });
}
