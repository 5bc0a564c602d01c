// AES and ChaCha20-Poly1305, with OpenSSL's padding and Node's errors.

import { type ByteSource, concatBytes } from "../../core/bytes.ts";
import { unsupported } from "../../core/errors.ts";
import { Held } from "../../core/held.ts";
import { call } from "../../core/ops.ts";
import type { Ops } from "../../generated/ops.ts";
import { codedError } from "../coded-error.ts";
import { nodeFact } from "../facts.ts";
import { copyBytes, EMPTY, forEachSlice, toArrayBuffer, toBuffer, toBytes } from "./data.ts";
import { defineJob } from "./job.ts";
import { type Secret, secretBytes } from "./keys.ts";

type Mode = Parameters<Ops["cipher.open"]>[0];

interface Info {
  mode: string;
  name: string;
  nid: number;
  keyLength: number;
  ivLength?: number;
}

const BLOCK = 16;
const CHACHA = "chacha20-poly1305";
const GCM_TAG_LENGTHS = [4, 8, 12, 13, 14, 15, 16];
export const ENCRYPT = 0;

/** Every cipher that Node has, by each of its names. */
const known: Record<string, Info | undefined> = Object.setPrototypeOf(nodeFact("ciphers"), null);

function modeOf({ name, mode }: Info): Mode | undefined {
  if (name === CHACHA) return name;
  return /^(aes-\d+-(cbc|ctr|ecb)|id-aes\d+-gcm)$/.test(name) ? (mode as Mode) : undefined;
}

class CipherBase {
  readonly #isEncrypting: boolean;
  readonly #mode: Mode;
  #held?: Held;
  #tagLength: number;
  #tag?: Uint8Array;
  #isPadded = true;
  #waiting = EMPTY;

  constructor(isEncrypting: boolean, name: string, key: Secret, iv: ByteSource | null, tagLength: number) {
    const info = known[name.toLowerCase()];
    if (!info) throw codedError(Error, "ERR_CRYPTO_UNKNOWN_CIPHER", "Unknown cipher");
    const mode = modeOf(info);
    if (!mode) throw unsupported(`The cipher ${name}`);
    this.#isEncrypting = isEncrypting;
    this.#mode = mode;
    this.#tagLength = mode === CHACHA && tagLength < 0 ? BLOCK : tagLength;
    const secret = secretBytes(key);
    const nonce = iv ? toBytes(iv) : EMPTY;
    if (mode === "gcm" ? nonce.length === 0 : nonce.length !== (info.ivLength ?? 0)) {
      throw codedError(TypeError, "ERR_CRYPTO_INVALID_IV", "Invalid initialization vector");
    }
    if (this.#isAuthenticated && tagLength >= 0) this.#checkTagLength(tagLength);
    if (secret.length !== info.keyLength) throw codedError(RangeError, "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length");
    if (mode === "gcm" && (nonce.length < 8 || nonce.length > 128)) throw unsupported(`AES-GCM with an IV of ${nonce.length} bytes`);
    this.#held = new Held(call("cipher.open", mode, secret, nonce, isEncrypting));
  }

  update(data: string | ByteSource, encoding?: string): Uint8Array {
    if (!this.#held) throw new Error("Trying to add data in unsupported state");
    let bytes = toBytes(data, encoding);
    if (this.#hasBlocks) {
      if (this.#waiting.length > 0) bytes = concatBytes([this.#waiting, bytes]);
      // Any whole block may be the last, which holds the padding.
      const kept = bytes.length % BLOCK || (!this.#isEncrypting && this.#isPadded ? Math.min(BLOCK, bytes.length) : 0);
      this.#waiting = bytes.slice(bytes.length - kept);
      bytes = bytes.subarray(0, bytes.length - kept);
    }
    return toBuffer(transform(this.#held, bytes));
  }

  final(): Uint8Array {
    const held = this.#held;
    if (!held) throw codedError(Error, "ERR_CRYPTO_INVALID_STATE", "Invalid state");
    this.#held = undefined;
    if (this.#hasBlocks) {
      try {
        return toBuffer(this.#lastBlock(held));
      } finally {
        held.release();
      }
    }
    const tag = call("cipher.finish", held.take(), this.#tag ?? EMPTY);
    if (!tag) throw new Error("Unsupported state or unable to authenticate data");
    if (this.#isAuthenticated) this.#tag = tag.slice(0, this.#tagLength < 0 ? BLOCK : this.#tagLength);
    return toBuffer(EMPTY);
  }

  setAutoPadding(isPadded: boolean): boolean {
    this.#isPadded = isPadded;
    return this.#held !== undefined;
  }

  setAAD(data: ByteSource): boolean {
    if (!this.#held || !this.#isAuthenticated) return false;
    call("cipher.authenticate", this.#held.handle, toBytes(data));
    return true;
  }

  getAuthTag(): Uint8Array | undefined {
    return this.#tag && toBuffer(this.#tag.slice());
  }

  setAuthTag(tag: ByteSource): boolean {
    if (!this.#held || !this.#isAuthenticated || this.#tag) return false;
    this.#checkTagLength(tag.byteLength);
    this.#tag = copyBytes(tag);
    return true;
  }

  get #hasBlocks(): boolean {
    return this.#mode === "cbc" || this.#mode === "ecb";
  }

  get #isAuthenticated(): boolean {
    return this.#mode === "gcm" || this.#mode === CHACHA;
  }

  #checkTagLength(length: number): void {
    const isPossible = this.#mode === "gcm" ? GCM_TAG_LENGTHS.includes(length) : length > 0 && length <= BLOCK;
    if (isPossible && (this.#tagLength < 0 || this.#tagLength === length)) return;
    throw codedError(TypeError, "ERR_CRYPTO_INVALID_AUTH_TAG", `Invalid authentication tag length: ${length}`);
  }

  #lastBlock(held: Held): Uint8Array {
    const rest = this.#waiting;
    if (this.#isPadded && this.#isEncrypting) {
      const padding = BLOCK - rest.length;
      return transform(held, concatBytes([rest, new Uint8Array(padding).fill(padding)]));
    }
    if (rest.length !== BLOCK && (this.#isPadded || rest.length > 0)) throw providerError("1C80006B", "wrong final block length");
    const block = transform(held, rest);
    if (!this.#isPadded) return block;
    const padding = block[BLOCK - 1];
    if (padding === 0 || padding > BLOCK || block.subarray(BLOCK - padding).some((byte) => byte !== padding)) {
      throw providerError("1C800064", "bad decrypt");
    }
    return block.slice(0, BLOCK - padding);
  }
}

function transform(held: Held, bytes: Uint8Array): Uint8Array {
  const output = new Uint8Array(bytes.length);
  forEachSlice(bytes, (slice) => output.set(call("cipher.update", held.handle, slice), slice.byteOffset - bytes.byteOffset));
  return output;
}

function providerError(number: string, reason: string): Error {
  const library = "Provider routines";
  const code = `ERR_OSSL_${reason.toUpperCase().replaceAll(" ", "_")}`;
  return Object.assign(new Error(`error:${number}:${library}::${reason}`), { library, reason, code });
}

function transformWhole(isEncrypting: boolean, name: string, key: Secret, data: Uint8Array, iv: ByteSource): Uint8Array {
  const cipher = new CipherBase(isEncrypting, name, key, iv, -1);
  return concatBytes([cipher.update(data), cipher.final()]);
}

/** Web Crypto keeps the tag at the end of the ciphertext. */
function transformSealed(isEncrypting: boolean, name: string, key: Secret, data: Uint8Array, iv: ByteSource, tagLength: number, extra?: ByteSource): Uint8Array {
  const cipher = new CipherBase(isEncrypting, name, key, iv, tagLength);
  if (extra) cipher.setAAD(extra);
  if (!isEncrypting) cipher.setAuthTag(data.subarray(-tagLength));
  const text = cipher.update(isEncrypting ? data : data.subarray(0, -tagLength));
  cipher.final();
  return concatBytes([text, isEncrypting ? cipher.getAuthTag()! : EMPTY]);
}

/** In Web Crypto only the last `bits` of the block count, and they wrap round. */
function transformCounted(name: string, key: Secret, data: Uint8Array, block: ByteSource, bits: number): Uint8Array {
  const period = 1n << BigInt(bits);
  if (BigInt(Math.ceil(data.length / BLOCK)) > period) throw new Error("Cipher job failed");
  const counter = BigInt(`0x${toBuffer(toBytes(block)).toString("hex")}`);
  const wrapsAt = Math.min(Number(period - (counter % period)) * BLOCK, data.length);
  const head = transformWhole(true, name, key, data.subarray(0, wrapsAt), block);
  if (wrapsAt === data.length) return head;
  const restart = toBytes((counter - (counter % period)).toString(16).padStart(2 * BLOCK, "0"), "hex");
  return concatBytes([head, transformWhole(true, name, key, data.subarray(wrapsAt), restart)]);
}

// Node's library only passes these constants back, so each can be the cipher's name.
const variants = ["CBC", "CTR", "GCM", "KW", "OCB"].flatMap((mode) =>
  [128, 192, 256].map((bits) => [`kKeyVariantAES_${mode}_${bits}`, `aes-${bits}-${mode.toLowerCase()}`]),
);

export const ciphers = {
  ...Object.fromEntries(variants),
  kWebCryptoCipherEncrypt: ENCRYPT,
  kWebCryptoCipherDecrypt: 1,
  CipherBase,
  getCiphers: () => Object.keys(known).filter((name) => modeOf(known[name]!)),
  getCipherInfo(target: object, id: string | number, keyLength?: number, ivLength?: number) {
    const info = typeof id === "string" ? known[id.toLowerCase()] : Object.values(known).find((each) => each!.nid === id);
    if (!info || (keyLength ?? info.keyLength) !== info.keyLength) return undefined;
    if (info.mode !== "gcm" && (ivLength ?? info.ivLength) !== info.ivLength) return undefined;
    return Object.assign(target, info, ivLength === undefined ? {} : { ivLength });
  },
  AESCipherJob: defineJob((_, direction: number, key: Secret, source: ByteSource, name: string, iv: ByteSource, length: number, extra?: ByteSource) => () => {
    const isEncrypting = direction === ENCRYPT;
    const data = toBytes(source);
    if (name.endsWith("kw")) return toArrayBuffer(call("cipher.wrap_key", secretBytes(key), data, isEncrypting));
    if (name.endsWith("cbc")) return transformWhole(isEncrypting, name, key, data, iv).buffer;
    if (name.endsWith("ctr")) return transformCounted(name, key, data, iv, length).buffer;
    return transformSealed(isEncrypting, name, key, data, iv, length, extra).buffer;
  }),
  ChaCha20Poly1305CipherJob: defineJob((_, direction: number, key: Secret, data: ByteSource, iv: ByteSource, extra?: ByteSource) => () => {
    return transformSealed(direction === ENCRYPT, CHACHA, key, toBytes(data), iv, BLOCK, extra).buffer;
  }),
};
