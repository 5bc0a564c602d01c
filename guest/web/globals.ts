// The web globals that Node's library implements. All of it is loaded here, so that it is in the snapshot.

import { internalBinding, requireBuiltin } from "../node/loader.ts";
import { MessageEvent } from "../node/messaging/message-event.ts";
import { createFetchGlobals } from "./fetch.ts";

const INTERFACES = {
  "internal/url": ["URL", "URLSearchParams", "URLPattern"],
  "internal/encoding": ["TextEncoder", "TextDecoder"],
  "internal/event_target": ["Event", "CustomEvent", "EventTarget"],
  "internal/abort_controller": ["AbortController", "AbortSignal"],
  "internal/worker/io": ["MessageChannel", "MessagePort", "BroadcastChannel"],
  "internal/blob": ["Blob"],
  "internal/file": ["File"],
  "internal/webstreams/readablestream": [
    "ReadableStream",
    "ReadableStreamDefaultReader",
    "ReadableStreamBYOBReader",
    "ReadableStreamBYOBRequest",
    "ReadableByteStreamController",
    "ReadableStreamDefaultController",
  ],
  "internal/webstreams/writablestream": [
    "WritableStream",
    "WritableStreamDefaultController",
    "WritableStreamDefaultWriter",
  ],
  "internal/webstreams/transformstream": ["TransformStream", "TransformStreamDefaultController"],
  "internal/webstreams/queuingstrategies": ["ByteLengthQueuingStrategy", "CountQueuingStrategy"],
  "internal/webstreams/encoding": ["TextEncoderStream", "TextDecoderStream"],
  "internal/webstreams/compression": ["CompressionStream", "DecompressionStream"],
  "internal/crypto/webcrypto": ["Crypto", "CryptoKey", "SubtleCrypto"],
  buffer: ["Buffer"],
  perf_hooks: [
    "Performance",
    "PerformanceEntry",
    "PerformanceMark",
    "PerformanceMeasure",
    "PerformanceObserver",
    "PerformanceObserverEntryList",
    "PerformanceResourceTiming",
  ],
};

// Unlike the classes, these are enumerable.
const MEMBERS = {
  buffer: ["atob", "btoa"],
  "internal/crypto/webcrypto": ["crypto"],
  "internal/worker/js_transferable": ["structuredClone"],
  perf_hooks: ["performance"],
};

export function installWebGlobals(): void {
  for (const [id, names] of Object.entries(INTERFACES)) expose(requireBuiltin(id), names, false);
  for (const [id, names] of Object.entries(MEMBERS)) expose(requireBuiltin(id), names, true);
  expose(internalBinding("messaging"), ["DOMException"], false);
  expose({ MessageEvent }, ["MessageEvent"], false);
  requireBuiltin("internal/url").installObjectURLMethods();
  requireBuiltin("internal/worker/clone_dom_exception"); // structuredClone asks for it by a computed name
  const fetchGlobals = createFetchGlobals();
  expose(fetchGlobals, ["Request", "Response", "Headers", "FormData"], false);
  expose(fetchGlobals, ["fetch"], true);
}

function expose(exports: unknown, names: readonly string[], enumerable: boolean): void {
  for (const name of names) {
    const value = (exports as Record<string, unknown>)[name];
    Object.defineProperty(globalThis, name, { value, enumerable, writable: true, configurable: true });
  }
}
