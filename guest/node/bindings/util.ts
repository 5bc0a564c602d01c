import { startsWith } from "../../core/intrinsics.ts";
import { unwatched } from "../../core/made-up.ts";
import { native } from "../../core/native.ts";
import { call } from "../../core/ops.ts";
import { type CallSite, callSitesOf } from "../../core/stack.ts";
import { env, readAllVariables } from "../env.ts";
import { nodeFact } from "../facts.ts";
import { requireBuiltin } from "../loader.ts";
import { defineLazily } from "../properties.ts";
import { parseEnv } from "../text/dotenv.ts";

const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
const { set } = Reflect;
const V8Error = Error as unknown as { captureStackTrace(holder: object): void; stackTraceLimit: unknown };
const { captureStackTrace } = V8Error;
const { toString: tagOf } = Object.prototype;

// Room for the frames of built-ins and bindings, which are recorded but not reported.
const OWN_FRAMES = 16;

export default function util() {
  const constants = nodeFact("utilConstants");
  const privateNames = nodeFact<string[]>("privateSymbols");
  return {
    constants,
    privateSymbols: Object.fromEntries(privateNames.map((name) => [name, native.privateSymbol(name)])),
    getPromiseDetails: native.promiseDetails,
    getProxyDetails(value: unknown, withHandler = true) {
      if (value === env) readAllVariables();
      const details = native.proxyDetails(value);
      if (details) unwatched(value); // which counts as a look
      return withHandler ? details : details?.[0];
    },
    previewEntries(value: object, withKind?: boolean) {
      const preview = native.previewEntries(value);
      return withKind === undefined ? preview[0] : preview;
    },
    getOwnNonIndexProperties: (object: object, filter: number) =>
      native.namedKeys(object, (filter & constants.ONLY_ENUMERABLE) !== 0, (filter & constants.SKIP_SYMBOLS) === 0),
    getConstructorName,
    defineLazyProperties,
    isConstructor,
    parseEnv,
    constructSharedArrayBuffer: (length: number) => new SharedArrayBuffer(length),
    arrayBufferViewHasBuffer: () => true,
    guessHandleType: () => 4, // a pipe, in Node's list of handle types
    shouldAbortOnUncaughtToggle: [0],
    isInsideNodeModules: () => snippetCallSites()[0]?.getFileName()?.includes("/node_modules/") ?? false,
    getCallerLocation() {
      const site = currentCallSites()[1];
      return site && [site.getLineNumber(), site.getColumnNumber(), site.getFileName()];
    },
    getCallSites: (count: number) =>
      currentCallSites(count + OWN_FRAMES)
        .filter((site) => !site.isNative())
        .slice(1, count + 1)
        .map((site) => ({
          __proto__: null,
          functionName: site.getFunctionName() ?? "",
          scriptId: "0",
          scriptName: site.getFileName() ?? "",
          lineNumber: site.getLineNumber(),
          columnNumber: site.getColumnNumber(),
          column: site.getColumnNumber(),
        })),
    sleep: (milliseconds: number) => call("clock.sleep", milliseconds),
  };
}

function getConstructorName(object: object): string {
  for (let level: object | null = native.formerPrototype(object) ?? object; level !== null; level = getPrototypeOf(level)) {
    const name: unknown = getOwnPropertyDescriptor(level, "constructor")?.value?.name;
    if (typeof name === "string" && name !== "") return name;
  }
  return tagOf.call(object).slice("[object ".length, -1);
}

function defineLazyProperties(target: object, id: string, keys: string[], enumerable = true): void {
  for (const key of keys) defineLazily(target, key, () => requireBuiltin(id)[key], { enumerable });
}

function isConstructor(value: unknown): boolean {
  try {
    Reflect.construct(Object, [], value as ObjectConstructor);
    return true;
  } catch {
    return false;
  }
}

/** The stack, whatever the snippet has made of `Error.stackTraceLimit`. */
function currentCallSites(depth = 2 * OWN_FRAMES): CallSite[] {
  const holder = {};
  const { stackTraceLimit } = V8Error;
  set(V8Error, "stackTraceLimit", depth);
  captureStackTrace(holder);
  set(V8Error, "stackTraceLimit", stackTraceLimit);
  return callSitesOf(holder);
}

function snippetCallSites(): CallSite[] {
  return currentCallSites().filter((site) => !startsWith(site.getFileName() ?? "node:", "node:"));
}
