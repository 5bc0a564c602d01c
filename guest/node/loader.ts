// Node's own library, over bindings of ours.
//
// A file in bindings/ stands for the C++ binding of its name, and one in replacements/ for the library
// file of its path. Sources exist only at build time: `sealLibrary` compiles whatever a run could still ask for.

import "../core/atomics.ts";
import { unsupported } from "../core/errors.ts";
import { type Callable, native } from "../core/native.ts";
import "../core/stack.ts";
import { bindings, replacements } from "../generated/tables.ts";

const PARAMETERS = ["exports", "require", "module", "process", "internalBinding", "primordials"];
const PER_CONTEXT_PARAMETERS = ["exports", "primordials", "privateSymbols", "perIsolateSymbols"];
const LAZY_REQUIRE = /\b(?:require|defineLazyProperties|exposeLazyInterfaces)\((?:\s*[\w.]+,\s*)?['"](?:node:)?([\w/.-]+)['"]/g;

/** Parts of Node that need what a sandbox lacks. Leaving them out keeps the snapshot small. */
const LEFT_OUT =
  /^(?:internal\/)?(?:_?tls|bootstrap|cluster|debugger|deps\/(?:amaro|v8)|dgram|http2|inspector|main|modules|quic|repl(?!\/history)|sqlite|watch_mode)(?![a-z])/;

/** The `process` that the library sees. process.ts fills it in. */
export const process: any = Object.create(Object.create(Object.prototype));
export const primordials: any = Object.create(null);

const modules: Record<string, { exports: any }> = Object.create(null);
const compiled: Record<string, Callable | null> = Object.create(null);
const edits = new Map<string, (source: string) => string>();
const mentioned = new Set<string>();
const loadedBindings: Record<string, any> = Object.create(null);
let isSealed = false;

export function requireBuiltin(request: string): any {
  const id = request.startsWith("node:") ? request.slice(5) : request;
  if (id in modules) return modules[id].exports;
  const module = (modules[id] = { exports: {} });
  try {
    const replace = replacements.get(id);
    if (replace) module.exports = replace();
    else runLibraryFile(id, module);
  } catch (error) {
    delete modules[id];
    throw error;
  }
  return module.exports;
}

export function internalBinding(name: string): any {
  if (name in loadedBindings) return loadedBindings[name];
  const binding = bindings.get(name)?.() ?? {};
  if (Object.getPrototypeOf(binding) === Object.prototype) Object.setPrototypeOf(binding, missingMembers(name));
  return (loadedBindings[name] = binding);
}

/** Change a library file's text. It must not have been loaded yet. */
export function editBuiltin(id: string, edit: (source: string) => string): void {
  if (id in compiled) throw new Error(`${id} has already been compiled`);
  edits.set(id, edit);
}

/** Run Node's own file for `id`, for a replacement that builds on it. */
export function runLibraryFile(id: string, module: { exports: any } = { exports: {} }): any {
  const body = compile(id);
  if (!body) throw unsupported(`node:${id}`);
  if (id.startsWith("internal/per_context/")) {
    const { privateSymbols } = internalBinding("util");
    body(module.exports, primordials, privateSymbols, internalBinding("symbols"));
  } else {
    body.call(module.exports, module.exports, requireBuiltin, module, process, internalBinding, primordials);
  }
  return module.exports;
}

export function sealLibrary(): void {
  for (const id of mentioned) if (!replacements.has(id)) compile(id);
  // A binding may read facts that only the build has.
  for (const name of bindings.keys()) internalBinding(name);
  for (const id of replacements.keys()) requireBuiltin(id);
  for (const id of mentioned) if (!replacements.has(id)) compile(id);
  isSealed = true;
}

function compile(id: string): Callable | null {
  return id in compiled || isSealed ? (compiled[id] ?? null) : (compiled[id] = compileAnew(id));
}

/** A library file as a function of `PARAMETERS`. Only at build time. */
export function compileAnew(id: string): Callable | null {
  const original: string | null = LEFT_OUT.test(id) ? null : native.call("build.node_source", id);
  if (original === null) return null;
  const source = edits.get(id)?.(original) ?? original;
  for (const match of source.matchAll(LAZY_REQUIRE)) mentioned.add(match[1]);
  const parameters = id.startsWith("internal/per_context/") ? PER_CONTEXT_PARAMETERS : PARAMETERS;
  return native.compileBuiltin(source, `node:${id}`, parameters);
}

/** The library takes members from a binding as it loads, so one that we lack must throw only when called. */
function missingMembers(binding: string): object {
  return new Proxy(Object.create(null), {
    get: (_, member) =>
      typeof member === "symbol"
        ? undefined
        : function missing(): never {
            throw unsupported(`This use of Node's ${binding} binding (${member})`);
          },
  });
}

compile("internal/per_context/primordials")!({}, primordials);
