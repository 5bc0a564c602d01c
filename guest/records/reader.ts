// What the readers of every format have in common.

/** The records that one chunk of stdin completed. */
export interface Batch {
  records: unknown[];
  /** The line on which one of them starts. */
  lineOf(position: number): number;
  /** What is wrong with the input that follows them. */
  fault?: BadRecord;
}

export interface Reader {
  /** The line that it has reached. */
  readonly line: number;
  /** A chunk is whole characters of UTF-8. */
  read(chunk: Uint8Array): Batch;
  end(): Batch;
}

export const NO_RECORDS: Batch = { records: [], lineOf: () => 0 };

export class BadRecord extends Error {
  override name = "BadRecord";

  constructor(line: number, problem: string) {
    super(`line ${line} of stdin: ${problem}`);
  }
}

/** Text in which every other byte is zero. */
export const UNMARKED_UTF16 = "it holds a NUL character. If it is UTF-16 with no byte order mark, convert it with iconv";
