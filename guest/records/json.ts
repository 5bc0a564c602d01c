// A sequence of JSON values, with or without white space between them.

import { concatBytes, decode } from "../core/bytes.ts";
import { parseJson } from "../core/intrinsics.ts";
import { native } from "../core/native.ts";
import { framesOf } from "../core/stack.ts";
import { BadRecord, type Batch, NO_RECORDS, type Reader, UNMARKED_UTF16 } from "./reader.ts";

const INTEGER = /^-?\d+$/;
const MAY_HOLD_BIG_INTEGER = /\d{16}/;
const POSITION = /(?: in JSON)? at position \d+ \(line (\d+) column (\d+)\)$/;

export class JsonReader implements Reader {
  line = 1;
  readonly #state = new Uint8Array(32);
  /** The bytes of a value that is not over yet, and its first line. */
  #parts: Uint8Array[] = [];
  #partsLine = 0;

  read(chunk: Uint8Array): Batch {
    const { 0: records, 1: lines, 2: pieces, 3: lineAtEnd } = native.splitJson(chunk, this.#state);
    const batch: Batch = { records, lineOf: (position) => lines[position] };
    this.line = lineAtEnd;
    for (const [position, start, end, isOver] of pieces) {
      this.#parts.push(chunk.subarray(start, end));
      this.#partsLine = lines[position];
      if (isOver) this.#parseParts(batch, position);
      if (isOver && !batch.fault) continue;
      records.length = position;
      break;
    }
    return batch;
  }

  /** Only a number or a word can be whole without the character that follows it. */
  end(): Batch {
    if (this.#parts.length === 0) return NO_RECORDS;
    const batch: Batch = { records: [], lineOf: () => this.#partsLine };
    if ('{["'.includes(String.fromCharCode(this.#parts[0][0]))) {
      batch.fault = new BadRecord(this.#partsLine, "the input ends before the JSON value that starts here does");
    } else {
      this.#parseParts(batch, 0);
    }
    return batch;
  }

  #parseParts(batch: Batch, position: number): void {
    const bytes = concatBytes(this.#parts);
    this.#parts = [];
    try {
      batch.records[position] = native.parseExactJson?.(bytes) ?? parse(decode(bytes));
    } catch (error: any) {
      batch.fault = new BadRecord(this.#partsLine, bytes.includes(0) ? UNMARKED_UTF16 : explain(error, this.#partsLine));
    }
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

/** The parser counts lines from the start of the value. Some of its messages leave the place to the stack. */
function explain(error: Error, firstLine: number): string {
  const [, file, stackLine, stackColumn] = framesOf(error)[0] ?? [];
  const [, line, column] = POSITION.exec(error.message) ?? (file === "<input>" ? [file, stackLine, stackColumn] : []);
  const problem = `it is not valid JSON: ${error.message.replace(POSITION, "").replace(/ is not valid JSON$/, "")}`;
  if (line === undefined) return problem;
  if (Number(line) === 1) return `${problem} at character ${column} of the value`;
  return `${problem} at line ${firstLine + Number(line) - 1}, column ${column}`;
}
