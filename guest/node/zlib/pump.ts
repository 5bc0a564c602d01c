// Moves bytes between the buffers of Node's zlib streams and a stream on the host.

import { concatBytes } from "../../core/bytes.ts";
import { Held } from "../../core/held.ts";
import { call } from "../../core/ops.ts";
import type { Ops } from "../../generated/ops.ts";

export type Flush = Parameters<Ops["zlib.write"]>[2];

export interface Codec {
  readonly isEncoder: boolean;
  /** The flush that ends the input. */
  readonly finish: Flush;
  /** Make the host's stream. `first` is the first byte that it will get. */
  open(first: number | undefined): number;
  /** Whether `next`, which follows the end of a stream, starts another. */
  continuesWith?(next: number): boolean;
}

// As in compute/zlib.py.
const MAX_INPUT_BYTES = 64 * 1024;
const [WANTS_INPUT, HAS_OUTPUT, ENDED] = [0, 1, 2];
const TRAILER_BYTES = 5;

const NO_FLUSH = 0;
const MOST_SAVED_PARTS = 512;
const EMPTY: Uint8Array = new Uint8Array(0);

export class Pump {
  readonly #codec: Codec;
  #held?: Held;
  #state = WANTS_INPUT;
  /** Short writes to an encoder wait here, so that they cost no op and no state on the host. */
  #saved: Uint8Array[] = [];
  #savedBytes = 0;
  #output = EMPTY;
  /** The bytes of the current write that the host has been given. */
  #sent = 0;
  #isFlushed = false;

  constructor(codec: Codec) {
    this.#codec = codec;
  }

  /** The host's stream, while an encoder has one open. */
  get encoder(): number | undefined {
    return this.#codec.isEncoder ? this.#held?.handle : undefined;
  }

  /** As zlib's own loop: Node calls again, with the input that is left, for as long as `target` comes back full. */
  move(flush: Flush, input: Uint8Array, target: Uint8Array): [room: number, unread: number] {
    let written = 0;
    do {
      const piece = this.#output.subarray(0, target.length - written);
      target.set(piece, written);
      written += piece.length;
      this.#output = this.#output.subarray(piece.length);
      if (written === target.length) return [0, input.length];
    } while (this.#codec.isEncoder ? this.#encode(flush, input) : this.#decode(input));

    if (flush === this.#codec.finish && this.#state !== ENDED) {
      throw Object.assign(new Error("unexpected end of file"), { code: "Z_BUF_ERROR", errno: -5 });
    }
    const unread = input.length - this.#sent;
    this.#sent = 0;
    this.#isFlushed = false;
    return [target.length - written, unread];
  }

  reset(): void {
    this.#held?.release();
    this.#held = undefined;
    this.#state = WANTS_INPUT;
    this.#saved = [];
    this.#output = EMPTY;
    this.#savedBytes = this.#sent = 0;
  }

  /** Take one step, unless this write is done. */
  #encode(flush: Flush, input: Uint8Array): boolean {
    if (this.#state === ENDED || this.#isFlushed) return false;
    const piece = input.subarray(this.#sent, this.#sent + MAX_INPUT_BYTES - this.#savedBytes);
    this.#sent += piece.length;
    this.#isFlushed = this.#sent === input.length;
    if (this.#isFlushed && flush === NO_FLUSH && this.#saved.length < MOST_SAVED_PARTS) {
      this.#saved.push(piece.slice());
      this.#savedBytes += piece.length;
      return false;
    }
    const data = this.#savedBytes > 0 ? concatBytes([...this.#saved, piece]) : piece;
    this.#saved = [];
    this.#savedBytes = 0;
    this.#send(data, this.#isFlushed ? flush : NO_FLUSH);
    return true;
  }

  #decode(input: Uint8Array): boolean {
    if (this.#state === HAS_OUTPUT) {
      this.#send(EMPTY, NO_FLUSH);
      return true;
    }
    if (this.#sent === input.length) return false;
    if (this.#state === ENDED && !this.#codec.continuesWith?.(input[this.#sent])) return false;
    const piece = input.subarray(this.#sent, this.#sent + MAX_INPUT_BYTES);
    this.#sent += piece.length;
    this.#send(piece, NO_FLUSH);
    return true;
  }

  #send(data: Uint8Array, flush: Flush): void {
    this.#held ??= new Held(this.#codec.open(data[0]));
    const answer = call("zlib.write", this.#held.handle, data, flush);
    const end = answer.length - TRAILER_BYTES;
    this.#output = answer.subarray(0, end);
    this.#state = answer[end];
    if (this.#state !== ENDED) return;
    this.#sent -= new DataView(answer.buffer, answer.byteOffset).getUint32(end + 1, true);
    this.#held.take();
    this.#held = undefined;
  }
}
