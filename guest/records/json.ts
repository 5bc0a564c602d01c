// A sequence of JSON values, with or without white space between them.

import { parseJson } from "../core/intrinsics.ts";
import { native } from "../core/native.ts";
import { BadRecord, type Batch, NO_RECORDS, type Reader, UNMARKED_UTF16 } from "./reader.ts";

const INTEGER = /^-?\d+$/;
const MAY_HOLD_BIG_INTEGER = /\d{16}/;
const POSITION = /(?: in JSON)? at position \d+ \(line (\d+) column (\d+)\)$/;

const { parseExactJson = () => undefined } = native;

export class JsonReader implements Reader {
  line = 1;
  readonly #state = new Uint8Array(32);
  #unfinished = "";
  #unfinishedLine = 0;

  read(chunk: Uint8Array): Batch {
    const { 0: texts, 1: lines, 2: isUnfinished, 3: lineAtEnd } = native.splitJson(chunk, this.#state);
    this.line = lineAtEnd;
    if (this.#unfinished) texts[0] = this.#unfinished + texts[0];
    this.#unfinished = isUnfinished ? texts.pop()! : "";
    this.#unfinishedLine = lines[texts.length];
    return parseAll(texts, lines);
  }

  /** Only a number or a word can be complete without the character that follows it. */
  end(): Batch {
    if (!this.#unfinished) return NO_RECORDS;
    const batch = parseAll([this.#unfinished], [this.#unfinishedLine]);
    if (batch.fault && '{["'.includes(this.#unfinished[0]) && !this.#unfinished.includes("\0")) {
      batch.fault = new BadRecord(this.#unfinishedLine, "the input ends before the JSON value that starts here does");
    }
    return batch;
  }
}

/** Each text is replaced by its value. */
function parseAll(texts: any[], lines: number[]): Batch {
  const lineOf = (position: number) => lines[position];
  const parseQuickly = parseExactJson;
  let at = 0;
  try {
    for (const count = texts.length; at < count; at++) texts[at] = parseQuickly(texts[at]) ?? parse(texts[at]);
    return { records: texts, lineOf };
  } catch (error: any) {
    return { records: texts.slice(0, at), lineOf, fault: new BadRecord(lines[at], explain(error, texts[at], lines[at])) };
  }
}

function parse(text: string): unknown {
  return MAY_HOLD_BIG_INTEGER.test(text) ? parseJson(text, keepBigIntegers) : parseJson(text);
}

/** As in `inputs`, an integer past 2^53 is a BigInt, so that no digit of an id is lost. */
function keepBigIntegers(_key: string, value: unknown, context?: { source: string }): unknown {
  const isRounded = typeof value === "number" && !Number.isSafeInteger(value) && INTEGER.test(context!.source);
  return isRounded ? BigInt(context!.source) : value;
}

/** The parser counts lines from the start of the value. */
function explain({ message }: Error, text: string, firstLine: number): string {
  if (text.includes("\0")) return UNMARKED_UTF16;
  const place = (_: string, line: string, column: string) =>
    line === "1" ? ` at character ${column} of the value` : ` at line ${firstLine + Number(line) - 1}, column ${column}`;
  return `it is not valid JSON: ${message.replace(POSITION, place).replace(/ is not valid JSON$/, "")}`;
}
