// The host has already parsed each response, so this only passes its parts to Node's callbacks.

import { unsupported } from "../../core/errors.ts";
import type { ResponseHead } from "../../core/transfer.ts";
import { nodeFact } from "../facts.ts";
import { requireBuiltin } from "../loader.ts";

export type Head = Pick<ResponseHead, "version" | "status" | "statusText" | "headers">;

/** What a RequestSocket gives its reader. */
export type ResponsePart = { head: Head } | { chunk: Uint8Array } | { isEnd: true };

class HTTPParser {
  static readonly RESPONSE = 2;
  static readonly kOnHeaders = 1;
  static readonly kOnHeadersComplete = 2;
  static readonly kOnBody = 3;
  static readonly kOnMessageComplete = 4;

  [callback: number]: (...args: unknown[]) => void;

  #scope: any;

  /** A response belongs to the async context of its request, which may not be the one that made the socket. */
  initialize(): void {
    this.#scope = new (requireBuiltin("async_hooks").AsyncResource)("HTTPINCOMINGMESSAGE");
  }

  execute(part: ResponsePart | Uint8Array): number {
    return this.#scope.runInAsyncScope(this.#passOn, this, part);
  }

  #passOn(part: ResponsePart | Uint8Array): number {
    if ("head" in part) this.#announce(part.head);
    else if ("chunk" in part) this[HTTPParser.kOnBody](part.chunk);
    else if ("isEnd" in part) this[HTTPParser.kOnMessageComplete]();
    else throw unsupported("An HTTP request over a stream of the snippet's own");
    return 0;
  }

  #announce({ version, status, statusText, headers }: Head): void {
    const [major, minor] = version.split(".").map(Number);
    const connection = headers.find(([name]) => name.toLowerCase() === "connection")?.[1] ?? "";
    const keepsAlive = minor === 0 ? /keep-alive/i.test(connection) : !/close/i.test(connection);
    this[HTTPParser.kOnHeadersComplete](major, minor, headers.flat(), null, "", status, statusText, false, keepsAlive);
    // Node's client lets go of its parser straight after this head, so the end cannot come as a part of its own.
    if (status === 304) this[HTTPParser.kOnMessageComplete]();
  }

  // It has nothing to release.
  finish(): void {}
  remove(): void {}
  free(): void {}
  close(): void {}
}

export default function httpParser() {
  const methods = nodeFact<string[]>("httpMethods");
  return { HTTPParser, methods, allMethods: methods };
}
