// A request as Node's client writes it, read back into the parts that the host takes.

import { concatBytes } from "../../core/bytes.ts";
import { unsupported } from "../../core/errors.ts";
import type { Outgoing } from "../../core/transfer.ts";
import { requireBuiltin } from "../loader.ts";

const { Buffer } = requireBuiltin("buffer");
const { codes } = requireBuiltin("internal/errors");
const { URL } = requireBuiltin("internal/url");

export class WrittenRequest {
  readonly expectsContinue: boolean;
  readonly #method: string;
  readonly #url: string;
  readonly #isChunked: boolean;
  readonly #declaredLength: number;
  #headers: [string, string][];
  #body: Uint8Array[] = [];
  #length = 0;

  /** Node writes the whole head at once. */
  constructor(origin: string, firstWrite: any) {
    const headEnd = firstWrite.indexOf("\r\n\r\n");
    const [requestLine, ...lines]: string[] = firstWrite.latin1Slice(0, headEnd).split("\r\n");
    const [method, path] = requestLine.split(" ");
    if (!path.startsWith("/")) throw unsupported('A request path that does not start with "/", as for a proxy,');
    this.#method = method;
    this.#url = origin + path.replaceAll("#", "%23").replaceAll("\\", "%5C");
    this.#headers = lines.map((line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 2)]);

    const host = this.#take("host");
    if (host && URL.parse(`${new URL(origin).protocol}//${host}`)?.origin !== origin) {
      throw unsupported("A Host header other than the request's host");
    }
    // Framing and connections are the host's business. It refuses any other use of these headers.
    this.#take("connection", /^(?:close|keep-alive)$/i);
    this.expectsContinue = this.#take("expect", /^100-continue$/i) !== undefined;
    this.#isChunked = this.#take("transfer-encoding", /^chunked$/i) !== undefined;
    const length = this.#take("content-length");
    this.#declaredLength = this.#isChunked ? NaN : Number(length);
    this.append(firstWrite.subarray(headEnd + 4));
  }

  append(bytes: Uint8Array): void {
    this.#body.push(new Uint8Array(bytes)); // the writer may fill its buffer again
    this.#length += bytes.length;
  }

  hasDeclaredLength(): boolean {
    return this.#length >= this.#declaredLength;
  }

  toOutgoing(): Outgoing {
    if (this.#length < this.#declaredLength) {
      throw new codes.ERR_HTTP_CONTENT_LENGTH_MISMATCH(this.#length, this.#declaredLength);
    }
    let body = concatBytes(this.#body.splice(0));
    if (this.#isChunked) body = joinChunks(Buffer.from(body.buffer, body.byteOffset, body.length));
    else if (this.hasDeclaredLength()) body = body.subarray(0, this.#declaredLength);
    return {
      method: this.#method,
      url: this.#url,
      headers: this.#headers,
      body: body.length > 0 ? body : null,
      redirect: "manual",
      decompress: false,
    };
  }

  /** Remove a header, and give its value. */
  #take(name: string, accepted = /^/): string | undefined {
    const taken = this.#headers.filter(([key, value]) => key.toLowerCase() === name && accepted.test(value));
    this.#headers = this.#headers.filter((header) => !taken.includes(header));
    return taken[0]?.[1];
  }
}

function joinChunks(framed: any): Uint8Array {
  const chunks = [];
  for (let at = 0; ; ) {
    const start = framed.indexOf("\r\n", at) + 2;
    const size = parseInt(framed.latin1Slice(at, start), 16);
    at = start + size + 2;
    if (size > 0) chunks.push(framed.subarray(start, start + size));
    else if (at < framed.length) throw unsupported("A request with trailers");
    else return concatBytes(chunks);
  }
}
