// Which character separates the fields of a CSV file. Where its start does not settle that, nothing is guessed.

import { BadRecord, UNMARKED_UTF16 } from "./reader.ts";

const DELIMITERS = [",", ";", "\t"];
const EXCEL_HINT = /^"?sep=([^"\n])"?[,;\t]*\n/i;
/** One that is still open takes the rest of the text. */
const QUOTED_FIELD = /(?<=^|\n|[,;\t|] ?)"[^"]*(?:""[^"]*)*(?:"|$)/g;
const HAS_CONTENT = /[^\s,;|]/;

export interface Dialect {
  delimiter: string;
  /** The line that named it, if one did. */
  hint: string;
}

/** `text` is whole lines from `line`, the first that is not blank. Undefined if more are needed, unless `isAll`. */
export function findDialect(text: string, line: number, isAll: boolean): Dialect | undefined {
  const hint = EXCEL_HINT.exec(text);
  if (hint) return { delimiter: hint[1], hint: hint[0] };

  const rows = text.replace(QUOTED_FIELD, "x").split("\n").slice(0, -1);
  const [header, firstRow] = rows.filter((row) => HAS_CONTENT.test(row));
  if (header === undefined) return isAll ? { delimiter: ",", hint: "" } : undefined;
  if (header.includes("\0")) throw new BadRecord(line, UNMARKED_UTF16);

  const present = DELIMITERS.filter((each) => header.includes(each));
  const usual = present[0] ?? (header.includes("|") ? "|" : ",");
  const needsRow = present.length > 1 || isSpaced(header, usual);
  if (!needsRow || firstRow === undefined) return needsRow && !isAll ? undefined : { delimiter: usual, hint: "" };

  const fitting = present.length > 1 ? present.filter((each) => header.split(each).length === firstRow.split(each).length) : [usual];
  if (fitting.length !== 1) {
    const choices = present.map((each) => JSON.stringify(each)).join(" or ");
    throw new BadRecord(line, `the delimiter may be ${choices}. Name it on a line above the header, as in sep=${present[1]}`);
  }
  const [delimiter] = fitting;
  return { delimiter: isSpaced(header, delimiter) && isSpaced(firstRow, delimiter) ? `${delimiter} ` : delimiter, hint: "" };
}

/** As in `name, city`, which is how people type a table. */
function isSpaced(row: string, delimiter: string): boolean {
  const others = row.split(delimiter).slice(1);
  return others.length > 0 && others.every((field) => field[0] === " ");
}
