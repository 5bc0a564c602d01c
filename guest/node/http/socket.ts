// What Node's client takes for a socket. It carries one request, which the host makes as it does for `fetch`.

import { look } from "../../core/made-up.ts";
import { Transfer } from "../../core/transfer.ts";
import type { ResponsePart } from "../bindings/http_parser.ts";
import { completeLater } from "../event-loop.ts";
import { process, requireBuiltin } from "../loader.ts";
import { originOf, type Protocol } from "./origin.ts";
import { WrittenRequest } from "./written-request.ts";

type Done = (error?: unknown) => void;

const { AsyncResource } = requireBuiltin("async_hooks");
const { Buffer } = requireBuiltin("buffer");
const { ConnResetException } = requireBuiltin("internal/errors");
const { Duplex } = requireBuiltin("stream");
const { clearTimeout, setTimeout } = requireBuiltin("timers");

const CONTINUE = { version: "1.1", status: 100, statusText: "Continue", headers: [] };

export class RequestSocket extends Duplex {
  connecting = true;
  readonly #scope = new AsyncResource("HTTPCLIENTREQUEST");
  #origin!: string;
  #request: WrittenRequest | undefined;
  #transfer: Transfer | undefined;
  #idleTimer: { refresh(): void } | undefined;

  constructor(protocol: Protocol, options: any, onConnect?: () => void) {
    super({ readableObjectMode: true, readableHighWaterMark: 1, allowHalfOpen: false });
    if (protocol === "https:") this.encrypted = this.authorized = true;
    if (onConnect) this.once("connect", onConnect);
    if (options.timeout) this.setTimeout(options.timeout);
    completeLater(() => this.#connect(protocol, options));
  }

  setTimeout(timeoutMs: number, listener?: () => void): this {
    this.timeout = timeoutMs;
    clearTimeout(this.#idleTimer);
    const isSet = timeoutMs !== 0 && !this.destroyed;
    this.#idleTimer = isSet ? setTimeout(() => this.emit("timeout"), timeoutMs).unref() : undefined;
    if (listener) this[isSet ? "once" : "removeListener"]("timeout", listener);
    return this;
  }

  // Tuning that has no bearing on what is sent or received.
  setNoDelay = () => this;
  setKeepAlive = () => this;
  ref = () => this;
  unref = () => this;

  _write(chunk: Uint8Array, encoding: string, done: Done): void {
    if (this.connecting) return void this.once("connect", () => this._write(chunk, encoding, done));
    this.#idleTimer?.refresh();
    this.#orFail(() => {
      if (this.#request) this.#request.append(chunk);
      else this.#begin(chunk);
      if (this.#request!.hasDeclaredLength()) this.#send();
    });
    if (!this.destroyed) done();
  }

  _final(done: Done): void {
    done();
    this.destroy();
  }

  _read(): void {
    this.#transfer?.pull();
  }

  _destroy(error: unknown, done: Done): void {
    this.connecting = false;
    this.setTimeout(0);
    this.#transfer?.cancel();
    // A socket reports its error in the next tick, but closes in a later phase of the loop.
    if (error) process.nextTick(() => this.emit("error", error));
    completeLater(() => done());
  }

  #connect(protocol: Protocol, options: object): void {
    this.#orFail(() => (this.#origin = originOf(protocol, options)));
    if (this.destroyed) return;
    this.connecting = false;
    this.emit("connect");
    this.emit("ready");
    if (this.encrypted) this.emit("secureConnect");
    if (!this._httpMessage) this.destroy(); // its request was given up, and its options must not serve another
  }

  #begin(chunk: Uint8Array): void {
    this.#request = new WrittenRequest(this.#origin, chunk);
    this.prependListener("free", () => this.destroy()); // the host keeps connections alive, so an agent need not
    this._httpMessage.once("finish", () => this.#orFail(() => this.#send()));
    // The host sends a request whole, so the body is wanted whatever the server will say.
    if (this.#request.expectsContinue) this.#deliver({ head: CONTINUE }, { isEnd: true });
  }

  #send(): void {
    if (this.#transfer || this.destroyed) return;
    this.#transfer = new Transfer(this.#request!.toOutgoing(), {
      onHead: (head) => {
        // Node's own code reads every part of a response, so to be given one counts as looking at it.
        const request = this._httpMessage;
        if (head.isMadeUp && request?.listenerCount("response")) look(["net", request.method, head.url]);
        this.#deliver({ head });
      },
      onChunk: (bytes) => this.#deliver({ chunk: Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) }),
      onEnd: () => this.#deliver({ isEnd: true }),
      onError: (error) => this.#later(() => this.#fail(error)),
    });
    this.#transfer.pull();
  }

  #deliver(...parts: ResponsePart[]): void {
    this.#later(() => {
      this.#idleTimer?.refresh();
      for (const part of parts) if (!this.destroyed) this.push(asBuffer(part));
    });
  }

  #fail(error: any): void {
    // Node words a connection that ended early by itself: "socket hang up", or "aborted" on the response.
    if (error.code !== "UND_ERR_SOCKET") this.destroy(error);
    else this.destroy(this._httpMessage?.res ? undefined : new ConnResetException("socket hang up"));
  }

  /** Outside the transfer's promise, so that what a listener throws is uncaught, as in Node. */
  #later(step: () => void): void {
    this.#scope.runInAsyncScope(completeLater, undefined, step);
  }

  #orFail(step: () => unknown): void {
    try {
      step();
    } catch (error) {
      this.destroy(error);
    }
  }
}

/** Packages such as node-fetch watch a socket's data for the last chunk, to tell whether a body was cut short. */
function asBuffer(part: ResponsePart): Uint8Array & ResponsePart {
  if ("chunk" in part) return Object.assign(part.chunk.subarray(), part);
  return Object.assign(Buffer.from("isEnd" in part ? "0\r\n\r\n" : "\r\n\r\n"), part);
}

Object.defineProperty(RequestSocket, "name", { value: "Socket" });
