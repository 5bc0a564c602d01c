// A value as the text that a pipeline prints.

import { parseJson } from "../core/intrinsics.ts";
import { native } from "../core/native.ts";
import { printedValueToJson } from "../core/value.ts";

export interface Style {
  raw: boolean;
  pretty: boolean;
  color: boolean;
  inert: boolean;
}

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/s.source;
const STRUCTURE = new RegExp(`${STRING}|\\{\\}|\\[\\]|[[\\]{},:]`, "gs");
const COLOURED = new RegExp(`(${STRING})(:?)|null`, "gs");
const Colour = { key: "1;34", string: "32", null: "90" };

// What secure_exec_cli/cli/inert.py escapes. CI servers that give a job a terminal obey the markers.
const CONTROL = /[^\t\n\x20-\x7e\xa0-\u061b\u061d-\u200d\u2010-\u2027\u202f-\u2065\u206a-\uffff]/;
const MARKER = /#(?=#(?:vso|teamcity|octopus)?\[)|(?<=\[)\[(?=\w{1,20}\|)|<(?=measurement>|(?:ctest|dart)measurement)|(?<=travis)_(?=(?:fold|time):)/;
const LINE_COMMAND = /^(?:[^\S\n]*:(?=:)|([-+~^])(?=\1\1(?:\s|$)))/;
const ACTIVE_IN_JSON = new RegExp(`${CONTROL.source}|${MARKER.source}`, "gi");
const ACTIVE_IN_TEXT = new RegExp(`${LINE_COMMAND.source}|${ACTIVE_IN_JSON.source}`, "gim");

const { toExactJsonLine = () => undefined } = native;

/** The text ends with a line break. Throws `NotJson`. */
export function formatterFor({ raw, pretty, color, inert }: Style): (value: unknown) => string {
  const indent = pretty ? 2 : 0;
  const asJson = (value: unknown) => toExactJsonLine(value, indent) ?? toJsonLine(value, pretty);
  const isEscaped = color || inert;
  if (!raw && !isEscaped) return asJson;

  const showText = (text: string) => (isEscaped ? text.replaceAll("\r\n", "\n").replace(ACTIVE_IN_TEXT, escapeLast) : text);
  return (value) => {
    if (raw && typeof value === "string") return `${showText(value)}\n`;
    let json = asJson(value);
    if (raw && json[0] === '"') return `${showText(parseJson(json))}\n`; // as a Date is
    if (isEscaped) json = json.replace(ACTIVE_IN_JSON, escapeLast);
    return color ? json.replace(COLOURED, paint) : json;
  };
}

function toJsonLine(value: unknown, isPretty: boolean): string {
  const json = printedValueToJson(value);
  return `${isPretty ? indented(json) : json}\n`;
}

function indented(json: string): string {
  let margin = "\n";
  return json.replace(STRUCTURE, (token) => {
    if (token === "{" || token === "[") return token + (margin += "  ");
    if (token === "}" || token === "]") return (margin = margin.slice(0, -2)) + token;
    return token === "," ? token + margin : token === ":" ? ": " : token;
  });
}

function escapeLast(text: string): string {
  return `${text.slice(0, -1)}\\u${text.charCodeAt(text.length - 1).toString(16).padStart(4, "0")}`;
}

function paint(token: string, string?: string, colon = ""): string {
  const colour = string === undefined ? Colour.null : colon ? Colour.key : Colour.string;
  return `\x1b[${colour}m${string ?? token}\x1b[0m${colon}`;
}
