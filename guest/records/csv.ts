// CSV with a header, as objects of strings. Papa Parse reads the rows; what it would let pass is refused here.

// @ts-expect-error: its declarations are a package of their own, and leave out the parser that streams
import Papa from "papaparse/papaparse.min.js"; // the build that needs no node:stream
import { type Dialect, findDialect, withoutSpaces } from "./csv-dialect.ts";
import { countLineBreaks, WholeLines } from "./lines.ts";
import { BadRecord, type Batch, type Reader } from "./reader.ts";

/** The delimiter is chosen from no more than this, so that a quote which never closes is not searched for ever. */
const LONGEST_SAMPLE = 1 << 20;
const BLANK_LINES = /^[\s,;|]*\n/;
const BAD_QUOTE = 'a quoted field has text after its closing quote. A quote inside a field is written ""';

interface Parser {
  parse(text: string, offset: 0, leavesLastRow: true): { data: string[][]; errors: { row: number }[]; meta: { cursor: number } };
}

export class CsvReader implements Reader {
  readonly #lines = new WholeLines();
  #dialect: Dialect | undefined;
  #header: Header | undefined;
  /** Whole lines that have given no row yet, and the number of the first. */
  #unread = "";
  #unreadLine = 1;

  get line(): number {
    return this.#unreadLine + countLineBreaks(this.#unread);
  }

  read(chunk: Uint8Array): Batch {
    return this.#take(this.#lines.read(chunk), false);
  }

  end(): Batch {
    const batch = this.#take(this.#lines.end(), true);
    if (this.#unread) batch.fault ??= new BadRecord(this.#unreadLine, "a quote opens in this row, and never closes");
    return batch;
  }

  #take(text: string, isLast: boolean): Batch {
    const lines: number[] = [];
    const batch: Batch = { records: [], lineOf: (position) => lines[position] };
    // A long quoted field is parsed again only when it may have ended.
    const isStillQuoted = this.#dialect && this.#unread && !text.replaceAll('""', "").includes('"');
    this.#unread += text;
    if (isStillQuoted || (text === "" && !isLast)) return batch;
    try {
      this.#dialect ??= this.#findDialect(isLast);
      if (this.#dialect) this.#readRows(this.#dialect, batch.records, lines);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      batch.fault = error;
    }
    return batch;
  }

  #findDialect(isLast: boolean): Dialect | undefined {
    this.#skip(BLANK_LINES.exec(this.#unread)?.[0] ?? "");
    const dialect = findDialect(this.#unread, this.#unreadLine, isLast || this.#unread.length > LONGEST_SAMPLE);
    this.#skip(dialect?.hint ?? "");
    return dialect;
  }

  #skip(start: string): void {
    this.#unread = this.#unread.slice(start.length);
    this.#unreadLine += countLineBreaks(start);
  }

  #readRows({ delimiter, isSpaced }: Dialect, records: unknown[], lines: number[]): void {
    const text = isSpaced ? withoutSpaces(this.#unread, delimiter) : this.#unread;
    const parser: Parser = new Papa.Parser({ delimiter, newline: "\n" });
    const { data: rows, errors, meta } = parser.parse(text, 0, true);
    const hasLongRows = text.includes('"') && countLineBreaks(text) !== rows.length;
    let line = this.#unreadLine;
    for (let i = 0, count = errors[0]?.row ?? rows.length; i < count; i++) {
      const row = rows[i];
      const isEmpty = row[0].trim() === "" && row.join("").trim() === "";
      if (!isEmpty && this.#header) {
        records.push(this.#header.toRecord(row, line));
        lines.push(line);
      } else if (!isEmpty) {
        this.#header = new Header(row, line);
      }
      line += hasLongRows ? 1 + countLineBreaks(row.join("")) : 1;
    }
    if (errors.length > 0) throw new BadRecord(line, BAD_QUOTE);
    this.#unread = text.slice(meta.cursor);
    this.#unreadLine = line;
  }
}

class Header {
  readonly #names: string[];
  readonly #line: number;
  /** If a name is `__proto__`, each record starts as a copy of this, where that is an ordinary key. */
  readonly #blank: Record<string, string> | undefined;

  constructor(row: string[], line: number) {
    const names = row.map((name) => name.trim());
    // A spreadsheet pads its rows with empty columns. A data frame leaves the first one unnamed, for its index.
    this.#names = names.slice(0, names.findLastIndex(Boolean) + 1);
    this.#line = line;
    const seen = new Set<string>();
    for (const name of names.filter(Boolean)) {
      if (seen.has(name)) throw new BadRecord(line, `the header names two columns ${JSON.stringify(name)}`);
      seen.add(name);
    }
    if (seen.has("__proto__")) this.#blank = Object.fromEntries(Array.from(seen, (name) => [name, ""]));
  }

  toRecord(row: string[], line: number): object {
    const names = this.#names;
    const count = names.length;
    if (row.length !== count && (row.length < count || row.slice(count).join("").trim() !== "")) {
      const advice = row.length > count && count === 1 ? ". Remove any title above the header" : "";
      const fields = `${row.length} field${row.length === 1 ? "" : "s"}`;
      throw new BadRecord(line, `the row has ${fields}, but the header on line ${this.#line} names ${count}${advice}`);
    }
    const record = this.#blank ? { ...this.#blank } : {};
    for (let i = 0; i < count; i++) {
      if (names[i] !== "" || (i === 0 && row[i] !== "")) record[names[i]] = row[i];
      else if (row[i] !== "") throw new BadRecord(line, `column ${i + 1} has a value, but the header gives it no name`);
    }
    return record;
  }
}
