// `process`. Node's library reads it while loading, so this file comes before all that use the library.

import { defineProperty } from "../core/intrinsics.ts";
import { native } from "../core/native.ts";
import { call } from "../core/ops.ts";
import { reviveValue } from "../core/revive.ts";
import { setStackFormatter } from "../core/stack.ts";
import { env } from "./env.ts";
import { nodeFact } from "./facts.ts";
import { process, requireBuiltin } from "./loader.ts";
import { defineGlobal, defineLazily } from "./properties.ts";
import { uncaught } from "./uncaught.ts";

const EXEC_PATH = "/usr/local/bin/node";
const versions = nodeFact<Record<string, string>>("versions");

export const entry = { path: "" };

Object.assign(process, {
  title: "node",
  version: `v${versions.node}`,
  versions,
  release: nodeFact("release"),
  // The same on every host, so that a snippet behaves the same and learns nothing of the machine.
  platform: "linux",
  arch: "x64",
  pid: 1,
  ppid: 0,
  execPath: EXEC_PATH,
  execArgv: [],
  argv0: "node",
  env,
  config: { target_defaults: {}, variables: { host_arch: "x64", target_arch: "x64" } },
  features: {
    ...nodeFact<object>("features"),
    inspector: false,
    typescript: "transform",
  },
  domain: null,
  _exiting: false,
  cwd: () => "/workspace",
});

const { codes, prepareStackTraceCallback } = requireBuiltin("internal/errors");
const { validateArray, validateFunction, validateInteger } = requireBuiltin("internal/validators");
const EventEmitter = requireBuiltin("events");
setStackFormatter((error, callSites) => prepareStackTraceCallback(globalThis, error, callSites));

const processPrototype = Object.setPrototypeOf(Object.getPrototypeOf(process), EventEmitter.prototype);
defineProperty(processPrototype, "constructor", { value: function process() {}, writable: true, configurable: true });
processPrototype.constructor.prototype = processPrototype;
defineProperty(process, Symbol.toStringTag, { value: "process", writable: true });
EventEmitter.call(process);

/** Tests keep their own record, which no `exit` listener can undo. */
export const exitWatcher: { onCode?: (code: number | undefined) => void } = {};

let exitCode: number | undefined;
defineProperty(process, "exitCode", {
  enumerable: true,
  get: () => exitCode,
  set(given: unknown) {
    const code = typeof given === "string" && given !== "" && !Number.isNaN(Number(given)) ? Number(given) : given;
    if (code !== null && code !== undefined) validateInteger(code, "code");
    exitCode = (code ?? undefined) as number | undefined;
    exitWatcher.onCode?.(exitCode);
  },
});

/** Tell the `exit` listeners, once, and give the code that they leave. */
export function announceExit(): number {
  if (!process._exiting) {
    process._exiting = true;
    if (process._events.exit) process.emit("exit", exitCode ?? 0);
  }
  return exitCode ?? 0;
}

function hrtime(since?: [number, number]): [number, number] {
  let nanoseconds = Math.round(native.now() * 1e6);
  if (since !== undefined) {
    validateArray(since, "time");
    if (since.length !== 2) throw new codes.ERR_OUT_OF_RANGE("time", 2, since.length);
    nanoseconds -= since[0] * 1e9 + since[1];
  }
  const seconds = Math.floor(nanoseconds / 1e9);
  return [seconds, nanoseconds - seconds * 1e9];
}
hrtime.bigint = () => BigInt(Math.round(native.now() * 1e6));

function memoryUsage() {
  const [heapUsed, heapTotal] = native.memoryUsage();
  return { rss: heapTotal, heapTotal, heapUsed, external: 0, arrayBuffers: 0 };
}
memoryUsage.rss = () => memoryUsage().rss;

const { emitWarning, onWarning } = requireBuiltin("internal/process/warning");
const taskQueues = requireBuiltin("internal/process/task_queues");
export const { nextTick, runNextTicks } = taskQueues.setupTaskQueue();

Object.assign(process, {
  nextTick,
  emitWarning,
  hrtime,
  memoryUsage,
  uptime: () => native.now() / 1000,
  cpuUsage: (since?: { user: number }) => ({
    user: Math.round(call("process.cpu_ms") * 1000) - (since?.user ?? 0),
    system: 0,
  }),
  exit(code?: unknown): never {
    if (code !== undefined) process.exitCode = code;
    return call("process.exit", announceExit());
  },
  reallyExit: (code?: number) => call("process.exit", code ?? 0),
  abort: () => call("process.exit", 134),
  hasUncaughtExceptionCaptureCallback: () => uncaught.capture !== null,
  setUncaughtExceptionCaptureCallback(capture: typeof uncaught.capture) {
    if (capture !== null) validateFunction(capture, "fn");
    if (capture && uncaught.capture) throw new codes.ERR_UNCAUGHT_EXCEPTION_CAPTURE_ALREADY_SET();
    uncaught.capture = capture;
  },
});
process.on("warning", onWarning);
requireBuiltin("internal/util/debuglog").initializeDebugEnv("");

const timers = requireBuiltin("timers");
for (const name of ["setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "clearImmediate"]) {
  defineGlobal(name, timers[name], { enumerable: true });
}
defineGlobal("queueMicrotask", taskQueues.queueMicrotask, { enumerable: true });
defineGlobal("global", globalThis, { enumerable: true });
defineGlobal("process", process);
exposeArguments();
defineProperty(globalThis, Symbol.toStringTag, { value: "global", configurable: true });
Reflect.deleteProperty(globalThis, "InternalError");

export function exposeArguments(): void {
  defineLazily(process, "argv", () => [EXEC_PATH, entry.path, ...call("process.args")]);
  defineLazily(globalThis, "inputs", () => reviveValue(call("process.inputs")), { enumerable: false });
}
