import type { ByteSource } from "../../core/bytes.ts";
import { unsupported } from "../../core/errors.ts";
import { call } from "../../core/ops.ts";
import { copyBytes, EMPTY, forEachSlice, toBytes } from "../crypto/data.ts";
import { completeLater } from "../event-loop.ts";
import { nodeFact } from "../facts.ts";
import { internalBinding } from "../loader.ts";
import { innerRefusal } from "../refusal.ts";
import { type Codec, type Flush, Pump } from "../zlib/pump.ts";

type Write = [flush: Flush, input: ByteSource, start: number, length: number, output: Uint8Array, offset: number, room: number];

const constants = internalBinding("constants").zlib;
const { DEFLATE, DEFLATERAW, GUNZIP, GZIP, INFLATERAW, UNZIP, Z_FINISH, BROTLI_OPERATION_FINISH } = constants;
const GZIP_MAGIC = 0x1f;
const UNSET = 0xffff_ffff;

export default function zlib() {
  const members = Object.keys(nodeFact<Record<string, object>>("publicModules").zlib).map((name) => `zlib.${name}`);
  const refuseZstd = innerRefusal("Zstandard in node:zlib", members.filter((name) => /zstd/i.test(name)));
  return { Zlib, BrotliEncoder, BrotliDecoder, ZstdCompress: refuseZstd, ZstdDecompress: refuseZstd, crc32 };
}

class Handle {
  declare onerror: (message: string, errno: number, code: string) => void;
  #pump!: Pump;
  #progress!: Uint32Array;
  #onWritten!: () => void;
  #isClosed = false;

  start(codec: Codec, progress: Uint32Array, onWritten: () => void): void {
    this.#pump = new Pump(codec);
    this.#progress = progress;
    this.#onWritten = onWritten;
  }

  protected get encoder(): number | undefined {
    return this.#pump.encoder;
  }

  write(...write: Write): void {
    completeLater(() => {
      if (this.#isClosed || this.writeSync(...write)) this.#onWritten();
    });
  }

  writeSync(...[flush, input, start, length, output, offset, room]: Write): boolean {
    try {
      const source = toBytes(input).subarray(start, start + length);
      this.#progress.set(this.#pump.move(flush, source, toBytes(output).subarray(offset, offset + room)));
      return true;
    } catch (error: any) {
      this.onerror(error.message, error.errno, error.code);
      return false;
    }
  }

  reset(): void {
    this.#pump.reset();
  }

  close(): void {
    this.#isClosed = true;
    this.#pump.reset();
  }
}

class Zlib extends Handle {
  readonly #mode: number;
  #level = 0;
  #strategy = 0;

  constructor(mode: number) {
    super();
    this.#mode = mode;
  }

  init(bits: number, level: number, memoryLevel: number, strategy: number, progress: Uint32Array, onWritten: () => void, words?: ByteSource, isSingle?: boolean): void {
    const mode = this.#mode;
    const isEncoder = mode === DEFLATE || mode === DEFLATERAW || mode === GZIP;
    let isGzip = mode === GZIP || mode === GUNZIP;
    const dictionary = words ? copyBytes(words) : EMPTY;
    const open = (first?: number) => {
      isGzip ||= mode === UNZIP && first === GZIP_MAGIC;
      const window = isGzip ? bits + 16 : mode === DEFLATERAW || mode === INFLATERAW ? -bits : bits;
      const preset = isGzip ? EMPTY : dictionary;
      if (!isEncoder) return call("zlib.inflater", window, preset);
      return call("zlib.deflater", window, this.#level, memoryLevel | 0, this.#strategy, preset);
    };
    // A gzip file may have several members, and then zeros as padding.
    this.start({ isEncoder, finish: Z_FINISH, open, continuesWith: (next) => isGzip && !isSingle && next !== 0 }, progress, onWritten);
    this.params(level, strategy);
  }

  params(level: number, strategy: number): void {
    this.#level = level | 0;
    this.#strategy = strategy | 0;
    if (this.encoder !== undefined) call("zlib.retune", this.encoder, this.#level, this.#strategy);
  }
}

class BrotliEncoder extends Handle {
  init(parameters: Uint32Array, progress: Uint32Array, onWritten: () => void, dictionary?: ByteSource): void {
    if (dictionary) throw unsupported("Brotli with a dictionary");
    const read = (name: string, least: number, most: number, usual: number) => {
      const value = parameters[constants[`BROTLI_PARAM_${name}`]];
      return value === UNSET ? usual : Math.min(Math.max(value, least), most);
    };
    const [mode, quality, window] = [read("MODE", 0, 2, 0) as 0 | 1 | 2, read("QUALITY", 0, 11, 11), read("LGWIN", 10, 24, 22)];
    const open = () => call("zlib.brotli_encoder", mode, quality, window);
    this.start({ isEncoder: true, finish: BROTLI_OPERATION_FINISH, open }, progress, onWritten);
  }
}

class BrotliDecoder extends Handle {
  init(_parameters: Uint32Array, progress: Uint32Array, onWritten: () => void, dictionary?: ByteSource): void {
    if (dictionary) throw unsupported("Brotli with a dictionary");
    this.start({ isEncoder: false, finish: BROTLI_OPERATION_FINISH, open: () => call("zlib.brotli_decoder") }, progress, onWritten);
  }
}

function crc32(data: string | ByteSource, value: number): number {
  forEachSlice(toBytes(data), (slice) => (value = call("zlib.crc32", slice, value)));
  return value;
}
