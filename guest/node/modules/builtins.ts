// The `node:` modules that a snippet may import.

import { hasOwn, keys, sliceText, startsWith } from "../../core/intrinsics.ts";
import { native } from "../../core/native.ts";
import { nodeFact } from "../facts.ts";
import { process, requireBuiltin } from "../loader.ts";
import { standIns } from "./stand-ins.ts";

const SUPPORTED = [
  "_stream_duplex",
  "_stream_passthrough",
  "_stream_readable",
  "_stream_transform",
  "_stream_writable",
  "assert",
  "assert/strict",
  "async_hooks",
  "buffer",
  "child_process",
  "console",
  "constants",
  "crypto",
  "diagnostics_channel",
  "events",
  "fs",
  "fs/promises",
  "http",
  "https",
  "net",
  "os",
  "path",
  "path/posix",
  "path/win32",
  "perf_hooks",
  "process",
  "punycode",
  "querystring",
  "readline",
  "readline/promises",
  "stream",
  "stream/consumers",
  "stream/promises",
  "stream/web",
  "string_decoder",
  "sys",
  "test",
  "timers",
  "timers/promises",
  "tty",
  "url",
  "util",
  "util/types",
  "zlib",
];

/** The kind of each export of each of Node's modules. Those that need `node:` are listed with it. */
export const publicModules = nodeFact<Record<string, Record<string, string>>>("publicModules");
const loaded: Record<string, any> = Object.create(null);
/** For each ES module that stands for a built-in, what reads its values again. */
const defined: Record<string, (() => void) | undefined> = Object.create(null);

for (const id of SUPPORTED) loaded[id] = requireBuiltin(id);
// `import * as` reads every export, and the lazy ones of these would then load on each run.
for (const id of ["fs", "util"]) for (const key of keys(loaded[id])) readExport(loaded[id], key);

/** The id of the built-in module that `specifier` names, if it names one. */
export function builtinId(specifier: string): string | undefined {
  if (specifier[0] === ".") return undefined;
  const id = startsWith(specifier, "node:") ? sliceText(specifier, 5) : specifier;
  return hasOwn(publicModules, specifier) || (hasOwn(publicModules, id) && !startsWith(id, "node:")) ? id : undefined;
}

/** Whether we have more than a stand-in for a built-in. Ask before any snippet has run. */
export function isSupported(id: string): boolean {
  return id in loaded;
}

export function provideBuiltin(id: string, exports: object): void {
  loaded[id] = exports;
}

export function requirePublic(id: string): any {
  return (loaded[id] ??= standIns(id, publicModules[id] ?? publicModules[`node:${id}`]));
}

/**
 * Define an ES module for a built-in's `exports`, and give its name. Unless `wanted` holds null it has only those
 * exports, since reading all the others would run their getters and touch their pages of the snapshot.
 */
export function defineModuleOf(exports: any, stem: string, wanted: readonly (string | null)[]): string {
  const name = wanted.includes(null) ? stem : `${stem}#${wanted}`;
  if (defined[name]) return name;
  const names = exportNames(exports, wanted);
  const read = () => [exports, ...names.map((key) => readExport(exports, key))];
  let values = read();
  native.defineSyntheticModule(name, ["default", ...names], () => values);
  defined[name] = () => {
    values = read();
    native.refillSyntheticModule(name);
  };
  return name;
}

/** Those of `wanted` that a built-in has besides `default`, or all of them if it holds null. None is read. */
export function exportNames(exports: object, wanted: readonly (string | null)[]): string[] {
  const candidates = wanted.includes(null) ? keys(exports) : (wanted as string[]);
  return candidates.filter((key, at) => key !== "default" && hasOwn(exports, key) && candidates.indexOf(key) === at);
}

export function syncBuiltinModules(): void {
  for (const name in defined) defined[name]!();
}

/** A lazy export that we lack must not stop the others from being imported. */
function readExport(exports: Record<string, unknown>, key: string): unknown {
  try {
    return exports[key];
  } catch (error) {
    return () => {
      throw error;
    };
  }
}

process.getBuiltinModule = (specifier: string) => {
  const id = builtinId(specifier);
  return id && requirePublic(id);
};
