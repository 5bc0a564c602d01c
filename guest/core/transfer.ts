// One request's use of the host, and the queue that keeps a burst of them within the host's limits.

import { call, start, type Task, tasks } from "./ops.ts";
import type { TaskOps } from "../generated/ops.ts";

// As in gates/net, which enforces both.
const MAX_OPEN = 64;
const MAX_BODY_BYTES = 64 << 20;

export type ResponseHead = ReturnType<TaskOps["net.request"]>;

export interface Outgoing {
  method: string;
  url: string;
  headers: [string, string][];
  body: Uint8Array | null;
  redirect: "follow" | "manual" | "error";
  decompress: boolean;
}

/** Hears of the head, then of chunks, then of the end; or at any point of a failure. */
export interface Receiver {
  onHead(head: ResponseHead): void;
  onChunk(chunk: Uint8Array): void;
  onEnd(): void;
  onError(error: any): void;
}

const waiting = new Set<Transfer>();
const open = new Set<Transfer>();
let lastHandle = 0;
let bytesBeingSent = 0;
let isCrowded = false;
let isReadingAhead = false;

/** Sends its request as soon as there is room. */
export class Transfer {
  readonly #handle = ++lastHandle;
  readonly #receiver: Receiver;
  #outgoing: Outgoing | null;
  #reading: Task<Uint8Array> | null = null;
  #wake: (() => void) | null = null;
  #isWanted = false;
  #isCancelled = false;
  #isDropped = false;

  static {
    // The host closes the requests of a session's call when that ends, which frees their places.
    tasks.onDropped.push(() => {
      for (const transfer of open) transfer.#isDropped = true;
      open.clear();
      waiting.clear();
      bytesBeingSent = 0;
      isCrowded = isReadingAhead = false;
    });
  }

  constructor(outgoing: Outgoing, receiver: Receiver) {
    this.#outgoing = outgoing;
    this.#receiver = receiver;
    waiting.add(this);
    Transfer.#advance();
  }

  /** For the rest of this call of a session, read every body without being asked, so that a later call has it. */
  static readAhead(): void {
    isReadingAhead = true;
    for (const transfer of open) transfer.#reconsider();
  }

  /** Ask for one more chunk of the body. */
  pull(): void {
    if (this.#isDropped) {
      const error = new Error("A response's body must be read in the call of the session that fetched it");
      return this.#receiver.onError(Object.assign(error, { code: "ERR_INVALID_STATE" }));
    }
    this.#isWanted = true;
    this.#reconsider();
  }

  /** The receiver hears no more. */
  cancel(): void {
    this.#isCancelled = true;
    waiting.delete(this);
    if (open.has(this)) call("net.close", this.#handle);
    this.#reconsider();
    Transfer.#advance();
  }

  static #advance(): void {
    for (const next of waiting) {
      const size = next.#outgoing!.body?.length ?? 0;
      if (open.size >= MAX_OPEN || (bytesBeingSent > 0 && bytesBeingSent + size > MAX_BODY_BYTES)) break;
      waiting.delete(next);
      void next.#run(size);
    }
    const wasCrowded = isCrowded;
    isCrowded = waiting.size > 0 && open.size >= MAX_OPEN;
    if (isCrowded !== wasCrowded) for (const transfer of open) transfer.#reconsider();
  }

  async #run(size: number): Promise<void> {
    open.add(this);
    try {
      const head = await this.#request(size);
      Transfer.#advance(); // its body no longer counts
      if (!this.#isCancelled) this.#receiver.onHead(head);
      while (head.hasBody) {
        while (!this.#isCancelled && !this.#isNeeded()) await new Promise<void>((wake) => (this.#wake = wake));
        if (this.#isCancelled) break;
        const chunk = await (this.#reading = start("net.read", this.#handle)).promise;
        if (this.#isCancelled || chunk.length === 0) break;
        this.#isWanted = false;
        this.#receiver.onChunk(chunk);
      }
      if (!this.#isCancelled) this.#receiver.onEnd();
    } catch (error) {
      call("net.close", this.#handle);
      if (!this.#isCancelled) this.#receiver.onError(error);
    } finally {
      open.delete(this);
      Transfer.#advance();
    }
  }

  async #request(size: number): Promise<ResponseHead> {
    const { method, url, headers, body, redirect, decompress } = this.#outgoing!;
    this.#outgoing = null;
    bytesBeingSent += size;
    try {
      return await start("net.request", this.#handle, method, url, headers, body, redirect, decompress).promise;
    } finally {
      bytesBeingSent -= size;
    }
  }

  /**
   * A snippet may wait for every response before it reads any. So while requests are queued, bodies are
   * read without being asked for, to free their places.
   */
  #isNeeded(): boolean {
    return this.#isWanted || isCrowded || isReadingAhead;
  }

  #reconsider(): void {
    // A cancelled task fails at once, and only then has the host room for another request.
    this.#reading?.keepAlive(this.#isCancelled || this.#isNeeded());
    this.#wake?.();
  }
}
