// From the bytes of stdin to batches of records.

import { concatBytes, decode, encode } from "../core/bytes.ts";
import { native } from "../core/native.ts";
import { start } from "../core/ops.ts";
import { Converter } from "../node/text/converter.ts";
import { BadRecord, type Batch, type Reader } from "./reader.ts";

/** Few enough that the records are still in the processor's cache when their turn comes. */
const BATCH_BYTES = 32 << 10;
const NOT_UTF8 = "it is not UTF-8. Convert it first, as with iconv -f WINDOWS-1252 -t UTF-8";
const CUT_SHORT = "the input ends in the middle of a character, or is not UTF-8";
const NOT_UTF16 = "the UTF-16 on or after this line is not valid, or is cut short";

/** A fault is thrown once the records before it have been taken. */
export async function* batchesOfStdin(reader: Reader): AsyncGenerator<Batch> {
  const decoder = new Decoder();
  let unread: Uint8Array = new Uint8Array(0);
  for (let isLast = false; !isLast; ) {
    if (unread.length === 0) unread = await start("stdio.read_records").promise;
    const chunk = unread.subarray(0, BATCH_BYTES);
    unread = unread.subarray(BATCH_BYTES);
    isLast = chunk.length === 0;
    const { 0: bytes, 1: problem } = decoder.decode(chunk, isLast);
    if (bytes.length > 0) yield* withFault(reader.read(bytes));
    if (problem) throw new BadRecord(reader.line, problem);
  }
  yield* withFault(reader.end());
}

function* withFault(batch: Batch): Generator<Batch> {
  yield batch;
  if (batch.fault) throw batch.fault;
}

/** Whole characters of UTF-8, and what is wrong with the bytes after them. */
type Decoded = [bytes: Uint8Array, problem?: string];

/** Takes UTF-8, or UTF-16 that starts with a byte order mark. A bad byte is never replaced, since that changes data. */
class Decoder {
  #unread: Uint8Array = new Uint8Array(0);
  #utf16: Converter | undefined;
  #isAtStart = true;

  decode(chunk: Uint8Array, isLast: boolean): Decoded {
    let bytes = this.#unread.length > 0 ? concatBytes([this.#unread, chunk]) : chunk;
    if (this.#isAtStart && !this.#utf16) {
      if (bytes[0] === 0xff && bytes[1] === 0xfe) this.#utf16 = new Converter("utf-16le", true, false);
      else if (bytes[0] === 0xfe && bytes[1] === 0xff) this.#utf16 = new Converter("utf-16be", true, false);
    }
    if (this.#utf16) return this.#decodeUtf16(this.#utf16, bytes, isLast);

    const whole = wholeCharacters(bytes);
    this.#unread = bytes.subarray(whole.length);
    bytes = whole;
    if (this.#isAtStart && bytes.length > 0) {
      this.#isAtStart = false;
      if (bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf) bytes = bytes.subarray(3);
    }
    if (!native.isUtf8(bytes)) return [validStart(bytes), NOT_UTF8];
    return isLast && this.#unread.length > 0 ? [bytes, CUT_SHORT] : [bytes];
  }

  #decodeUtf16(converter: Converter, bytes: Uint8Array, isLast: boolean): Decoded {
    this.#unread = bytes.subarray(0, 0); // the converter keeps its own
    try {
      return [encode(converter.decode(bytes, isLast, "utf-16"))];
    } catch {
      return [this.#unread, NOT_UTF16];
    }
  }
}

/** All but a last character whose first byte promises more bytes than there are. */
function wholeCharacters(bytes: Uint8Array): Uint8Array {
  for (let back = 1; back <= 3 && bytes[bytes.length - back] >= 0x80; back++) {
    const byte = bytes[bytes.length - back];
    if (byte < 0xc0) continue;
    return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? bytes.subarray(0, -back) : bytes;
  }
  return bytes;
}

function validStart(bytes: Uint8Array): Uint8Array {
  const repaired = encode(decode(bytes));
  const firstChange = repaired.findIndex((byte, at) => byte !== bytes[at]);
  return wholeCharacters(bytes.subarray(0, firstChange));
}
