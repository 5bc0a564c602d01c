"""The names that a collection may have."""

import re

IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")

# A test compares these with the VM's own.
_GLOBALS = """
    AbortController AbortSignal AggregateError Array ArrayBuffer AsyncDisposableStack Atomics BigInt
    BigInt64Array BigUint64Array Blob Boolean BroadcastChannel Buffer ByteLengthQueuingStrategy CloseEvent
    CompressionStream CountQueuingStrategy Crypto CryptoKey CustomEvent DOMException DataView Date
    DecompressionStream DisposableStack Error EvalError Event EventTarget File FinalizationRegistry
    Float16Array Float32Array Float64Array FormData Function Headers Infinity Int16Array Int32Array
    Int8Array Intl Iterator JSON Map Math MessageChannel MessageEvent MessagePort NaN Navigator Number
    Object Performance PerformanceEntry PerformanceMark PerformanceMeasure PerformanceObserver
    PerformanceObserverEntryList PerformanceResourceTiming Promise Proxy RangeError
    ReadableByteStreamController ReadableStream ReadableStreamBYOBReader ReadableStreamBYOBRequest
    ReadableStreamDefaultController ReadableStreamDefaultReader ReferenceError Reflect RegExp Request
    Response Set SharedArrayBuffer String SubtleCrypto SuppressedError Symbol SyntaxError TextDecoder
    TextDecoderStream TextEncoder TextEncoderStream TransformStream TransformStreamDefaultController
    TypeError URIError URL URLPattern URLSearchParams Uint16Array Uint32Array Uint8Array Uint8ClampedArray
    WeakMap WeakRef WeakSet WebAssembly WebSocket WritableStream WritableStreamDefaultController
    WritableStreamDefaultWriter __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__
    __proto__ atob btoa clearImmediate clearInterval clearTimeout console constructor crypto decodeURI
    decodeURIComponent encodeURI encodeURIComponent escape eval fetch global globalThis hasOwnProperty
    inputs isFinite isNaN isPrototypeOf navigator parseFloat parseInt performance process
    propertyIsEnumerable queueMicrotask setImmediate setInterval setTimeout structuredClone toLocaleString
    toString undefined unescape valueOf
"""
_MODULE_NAMES = "__dirname __filename exports gc module require"
_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum export extends
    false finally for function if implements import in instanceof interface let new null package private
    protected public return static super switch this throw true try typeof var void while with yield
"""


def name_problem(name: object) -> str | None:
    if not isinstance(name, str) or not IDENTIFIER.fullmatch(name):
        return "it is not a JavaScript identifier"
    if name in _KEYWORDS.split():
        return "it is a JavaScript keyword"
    if name in _GLOBALS.split() or name in _MODULE_NAMES.split():
        return "it would shadow the global of that name"
    return None
