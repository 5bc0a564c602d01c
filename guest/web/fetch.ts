// fetch, over the host's network ops. It shapes requests and errors as Node does, and decides nothing.

import { concatBytes, encode, viewBytes } from "../core/bytes.ts";
import { unsupported } from "../core/errors.ts";
import { watch } from "../core/made-up.ts";
import { type Outgoing, type ResponseHead, Transfer } from "../core/transfer.ts";
import { requireBuiltin } from "../node/loader.ts";
import { loadUndici } from "./undici.ts";

const NULL_BODY_STATUSES = [101, 204, 205, 304];

let undici: any;

/** The globals of the Fetch standard. */
export function createFetchGlobals(): Record<string, unknown> {
  undici = loadUndici();
  const { Request, Response, Headers, FormData } = undici;
  return { fetch, Request, Response, Headers, FormData };
}

async function fetch(input: unknown, init: unknown = undefined): Promise<unknown> {
  // Made now, while the stack still shows the caller.
  const failure = new TypeError("fetch failed");
  const request = new undici.Request(input, init);
  const { signal } = request;
  signal.throwIfAborted();
  if (request.integrity) throw unsupported("The integrity option of fetch");
  if (undici.getRequestDispatcher(request)) throw unsupported("The dispatcher option of fetch");
  try {
    return await (/^https?:/.test(request.url) ? fetchFromHost(request) : fetchLocally(request));
  } catch (cause: any) {
    signal.throwIfAborted();
    if (cause?.code !== "ERR_ACCESS_DENIED") {
      throw Object.defineProperty(failure, "cause", { value: cause, writable: true, configurable: true });
    }
    throw Object.assign(failure, { message: cause.message, code: cause.code });
  }
}

async function fetchFromHost(request: any): Promise<unknown> {
  const { method, url, redirect, signal } = request;
  const body = request.body && (await readToEnd(request));
  signal.throwIfAborted();
  const outgoing: Outgoing = { method, url, headers: headersToSend(request), body, redirect, decompress: true };
  const { promise, resolve, reject } = Promise.withResolvers();
  let controller: any = null;

  const fail = (error: unknown): void => {
    signal.removeEventListener("abort", abort);
    if (controller) controller.error(error);
    else reject(error);
  };
  const abort = (): void => {
    transfer.cancel();
    fail(signal.reason);
  };
  const cancel = (): void => {
    signal.removeEventListener("abort", abort);
    transfer.cancel();
  };
  const transfer = new Transfer(outgoing, {
    onHead(head) {
      let stream = null;
      if (method === "HEAD" || NULL_BODY_STATUSES.includes(head.status)) cancel();
      else {
        const { ReadableStream } = requireBuiltin("internal/webstreams/readablestream");
        const start = (given: unknown): unknown => (controller = given);
        stream = new ReadableStream({ type: "bytes", start, pull: () => transfer.pull(), cancel });
      }
      resolve(createResponse(request, head, stream));
    },
    onChunk: (chunk) => controller.enqueue(chunk),
    onEnd() {
      signal.removeEventListener("abort", abort);
      controller.close();
      controller.byobRequest?.respond(0);
    },
    onError(cause) {
      const isReading = controller && cause?.code !== "ERR_UNSUPPORTED";
      fail(isReading ? new TypeError("terminated", { cause }) : cause);
    },
  });
  signal.addEventListener("abort", abort);
  return promise;
}

function fetchLocally(request: any): unknown {
  const [url] = undici.getRequestState(request).urlList;
  const respond = (content: unknown, headers: [string, string][]): unknown =>
    createResponse(request, { status: 200, statusText: "OK", headers }, undici.extractBody(content)[0].stream);
  if (url.protocol === "data:") {
    const data = undici.dataURLProcessor(url);
    if (data === "failure") throw new Error("failed to fetch the data URL");
    return respond(data.body, [["content-type", undici.serializeAMimeType(data.mimeType)]]);
  }
  if (url.protocol !== "blob:") throw new Error("unknown scheme");
  if (request.headers.has("range")) throw unsupported("A Range header on a blob: URL");
  const blob = url.search ? undefined : requireBuiltin("buffer").resolveObjectURL(url.href);
  if (!blob || request.method !== "GET") throw new Error("invalid method");
  return respond(blob, [
    ["content-length", String(blob.size)],
    ["content-type", blob.type],
  ]);
}

function createResponse(
  request: any,
  head: Pick<ResponseHead, "status" | "statusText" | "headers"> & Partial<ResponseHead>,
  stream: unknown,
): unknown {
  const urlList = [...undici.getRequestState(request).urlList];
  if (head.redirected) urlList.push(new (requireBuiltin("internal/url").URL)(head.url));
  const response = undici.makeResponse({
    type: urlList[0].origin === urlList.at(-1).origin ? "basic" : "cors",
    status: head.status,
    statusText: head.statusText,
    urlList,
    body: stream && { stream, source: null, length: null },
  });
  for (const [name, value] of head.headers) response.headersList.append(name.toLowerCase(), value, true);
  const outer = undici.fromInnerResponse(response, "immutable");
  if (!head.isMadeUp) return outer;
  // All its members are inherited. A proxy in its own place would lack its private fields.
  const members = watch(Object.create(undici.Response.prototype), ["net", request.method, head.url!]);
  return Object.setPrototypeOf(outer, members);
}

/** The snippet's headers, in its own spelling, and then Node's defaults. */
function headersToSend(request: any): [string, string][] {
  const state = undici.getRequestState(request);
  const headers = new undici.HeadersList(state.headersList);
  const setDefault = (name: string, value: string): void => {
    if (!headers.contains(name, true)) headers.append(name, value, true);
  };
  // Harmless and widely copied, but connections are the host's business.
  if (/^(?:close|keep-alive)$/i.test(headers.get("connection", true))) headers.delete("connection", true);
  setDefault("accept", "*/*");
  setDefault("accept-language", "*");
  headers.set("sec-fetch-mode", request.mode, true);
  if (typeof state.referrer !== "string") {
    const referrerPolicy = state.referrerPolicy || "strict-origin-when-cross-origin";
    const referrer = undici.determineRequestsReferrer({ ...state, referrerPolicy });
    if (referrer?.href) setDefault("referer", referrer.href);
  }
  setDefault("user-agent", "node");
  if (request.cache === "no-cache") setDefault("cache-control", "max-age=0");
  if (request.cache === "no-store" || request.cache === "reload") {
    setDefault("pragma", "no-cache");
    setDefault("cache-control", "no-cache");
  }
  setDefault("accept-encoding", headers.contains("range", true) ? "identity" : "gzip, deflate");
  return Array.from<any, [string, string]>(headers.headersMap.values(), ({ name, value }) => [name, value]);
}

async function readToEnd(request: any): Promise<Uint8Array> {
  const { body, signal } = request;
  // The snippet's own stream may fill the same buffer again.
  const mustCopy = undici.getRequestState(request).body.source === null;
  const reader = body.getReader();
  const abort = (): void => void reader.cancel(signal.reason).catch(() => {});
  const chunks = [];
  signal.addEventListener("abort", abort);
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      const bytes = toBytes(next.value);
      chunks.push(mustCopy ? bytes.slice() : bytes);
    }
  } finally {
    signal.removeEventListener("abort", abort);
  }
  return chunks.length === 1 ? chunks[0] : concatBytes(chunks);
}

function toBytes(chunk: unknown): Uint8Array {
  if (typeof chunk === "string") return encode(chunk);
  if (ArrayBuffer.isView(chunk) || chunk instanceof ArrayBuffer) return viewBytes(chunk);
  throw new TypeError("A request body's chunks must be strings or bytes");
}
