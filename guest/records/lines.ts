// Lines of text, and all of the text.

import { decode } from "../core/bytes.ts";
import { type Batch, NO_RECORDS, type Reader } from "./reader.ts";

/** Gives text a whole line at a time. As in `node:readline`, a line ends at LF, CRLF or CR. Each becomes LF. */
export class WholeLines {
  #unfinished = "";
  #isAfterCr = false;

  read(chunk: Uint8Array): string {
    let text = decode(this.#isAfterCr && chunk[0] === 0x0a ? chunk.subarray(1) : chunk);
    this.#isAfterCr = text.endsWith("\r");
    if (text.includes("\r")) text = text.replaceAll("\r\n", "\n").replaceAll("\r", "\n");
    const end = text.lastIndexOf("\n") + 1;
    const whole = end === 0 ? "" : this.#unfinished + text.slice(0, end);
    this.#unfinished = end === 0 ? this.#unfinished + text : text.slice(end);
    return whole;
  }

  end(): string {
    return this.#unfinished && `${this.#unfinished}\n`;
  }
}

export function countLineBreaks(text: string): number {
  return text.length - text.replaceAll("\n", "").length;
}

export class LineReader implements Reader {
  line = 1;
  readonly #lines = new WholeLines();

  read(chunk: Uint8Array): Batch {
    return this.#split(this.#lines.read(chunk));
  }

  end(): Batch {
    return this.#split(this.#lines.end());
  }

  #split(text: string): Batch {
    const records = text.split("\n");
    records.length--;
    const first = this.line;
    this.line += records.length;
    return { records, lineOf: (position) => first + position };
  }
}

/** Its one record is the whole input, with the line endings that it has. */
export class TextReader implements Reader {
  #text = "";

  get line(): number {
    return countLineBreaks(this.#text) + 1;
  }

  read(chunk: Uint8Array): Batch {
    this.#text += decode(chunk);
    return NO_RECORDS;
  }

  end(): Batch {
    return { records: [this.#text], lineOf: () => 1 };
  }
}
