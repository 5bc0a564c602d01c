// Which character separates the fields of a CSV file. Where its start does not settle that, nothing is guessed.

import { BadRecord, UNMARKED_UTF16 } from "./reader.ts";

const DELIMITERS = [",", ";", "\t"];
const EXCEL_HINT = /^"?sep=([^"\n])"?[,;\t]*\n/i;
/** One that is still open takes the rest of the text. */
const QUOTED_FIELD = /"(?<=(?:^|\n|[,;\t|] *)")[^"]*(?:""[^"]*)*(?:"|$)/g;
const HAS_CONTENT = /[^\s,;|]/;

export interface Dialect {
  delimiter: string;
  /** The line that named it, if one did. */
  hint?: string;
  /** If the header is like `name, city`, which is how people type a table. */
  isSpaced?: boolean;
}

/** `text` is whole lines from `line`, the first that is not blank. Undefined if more are needed, unless `isAll`. */
export function findDialect(text: string, line: number, isAll: boolean): Dialect | undefined {
  const hint = EXCEL_HINT.exec(text);
  if (hint) return { delimiter: hint[1], hint: hint[0] };

  const rows = text.replace(QUOTED_FIELD, "x").split("\n").slice(0, -1);
  const [header, firstRow] = rows.filter((row) => HAS_CONTENT.test(row));
  if (header === undefined) return isAll ? { delimiter: "," } : undefined;
  if (header.includes("\0")) throw new BadRecord(line, UNMARKED_UTF16);

  const present = DELIMITERS.filter((each) => header.includes(each));
  if (present.length < 2) return dialectOf(header, present[0] ?? (header.includes("|") ? "|" : ","));
  if (firstRow === undefined) return isAll ? dialectOf(header, present[0]) : undefined;

  const fitting = present.filter((each) => header.split(each).length === firstRow.split(each).length);
  if (fitting.length === 1) return dialectOf(header, fitting[0]);
  const choices = present.map((each) => JSON.stringify(each)).join(" or ");
  throw new BadRecord(line, `the delimiter may be ${choices}. Name it on a line above the header, as in sep=${present[1]}`);
}

function dialectOf(header: string, delimiter: string): Dialect {
  const others = header.split(delimiter).slice(1).filter(Boolean);
  return { delimiter, isSpaced: others.length > 0 && others.every((name) => name[0] === " ") };
}

/** Without the spaces before each field, which Papa Parse cannot skip. `rows` starts outside any field. */
export function withoutSpaces(rows: string, delimiter: string): string {
  const fieldStart = new RegExp(`([\\n${delimiter}]|^) *("[^"]*(?:""[^"]*)*"?)?`, "g");
  return rows.replace(fieldStart, "$1$2");
}
