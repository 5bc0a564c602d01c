// ES modules: loading a graph, linking it, and the modules that stand for CommonJS, JSON and built-ins.

import { markSyntaxError } from "../../core/failure.ts";
import { hasOwn, onSettled, sliceText, startsWith } from "../../core/intrinsics.ts";
import { type ModuleRequest, native } from "../../core/native.ts";
import { codedError } from "../coded-error.ts";
import { entry as snippet } from "../process.ts";
import { defineLazily } from "../properties.ts";
import { defineModuleOf, requirePublic } from "./builtins.ts";
import { esm, loadFile, Module } from "./commonjs.ts";
import { lexExports } from "./commonjs-names.ts";
import { compile, type Compiled, compileFile, folderOf, parseJsonFile, resolve } from "./files.ts";
import { pointAtImport } from "./import-sites.ts";
import { locate, readDataUrl, resolveToUrl, urlOf } from "./urls.ts";

export interface LoadedModule {
  /** What the engine knows it by. */
  name: string;
  path: string;
  kind: Compiled["kind"] | "builtin";
  meta?: Record<string, unknown>;
  dependencies?: LoadedModule[];
  isLinked: boolean;
}

const entries: Record<string, LoadedModule | undefined> = Object.create(null);
/** CommonJS and JSON files that were read for an import, and have not run yet. */
const waiting: Record<string, Compiled | undefined> = Object.create(null);
const requiredNamespaces: Record<string, object | undefined> = Object.create(null);
let dataUrlCount = 0;

/** For guest/testing/. */
export const imports: {
  /** The exports of a module that tests have of their own, or the name of a module that is loaded. */
  substitute?: (specifier: string, importer: string) => object | string | undefined;
  beforeLink?: (graph: LoadedModule[]) => void;
} = {};

Object.assign(esm, { compileForRequire, isEsModule, requireEsModule } satisfies typeof esm);

native.hooks.resolveImport = (specifier, importer, attributes) => {
  // Code from `eval` or `new Function` has no file of its own.
  const entry = answer([specifier, attributes, [null]], importer === "<input>" ? snippet.path : importer);
  link(entry);
  return entry.name;
};

/** Load and link all that the snippet's own module imports. */
export function linkMain(path: string, meta: Record<string, unknown>, query = "", linkRoot?: () => void): void {
  const entry = addEsModule(path, query, meta);
  meta.main = true;
  link(entry, linkRoot);
}

export function forgetModule(name: string): void {
  delete entries[name];
}

function isEsModule(path: string): boolean {
  return entries[path]?.kind === "module";
}

function compileForRequire(path: string): Compiled {
  if (isEsModule(path)) return { kind: "module", meta: {} };
  const compiled = waiting[path] ?? compileFile(path, "", "require");
  waiting[path] = undefined;
  if (compiled.kind === "module") addEsModule(path, "", compiled.meta);
  return compiled;
}

function requireEsModule(path: string): unknown {
  if (!requiredNamespaces[path]) {
    const entry = entries[path]!;
    link(entry);
    checkSynchronous(entry, new Set());
    evaluateNow(path);
    requiredNamespaces[path] = markedNamespace(path);
  }
  const namespace = native.moduleNamespace(path);
  return "module.exports" in namespace ? namespace["module.exports"] : requiredNamespaces[path];
}

function link(root: LoadedModule, linkRoot: (name: string) => void = native.linkModule): void {
  if (root.isLinked) return;
  const graph = new Set<LoadedModule>().add(root);
  for (const entry of graph) {
    const dependencies = (entry.dependencies ??= bind(entry));
    for (let i = 0; i < dependencies.length; i++) if (!dependencies[i].isLinked) graph.add(dependencies[i]);
  }
  imports.beforeLink?.([...graph]);
  try {
    linkRoot(root.name);
  } catch (error: any) {
    throw markSyntaxError(missingExport(graph) ?? error);
  }
  for (const entry of graph) entry.isLinked = true;
}

function bind({ name }: LoadedModule): LoadedModule[] {
  const requests = native.moduleRequests(name);
  const dependencies: LoadedModule[] = [];
  const names: string[] = [];
  for (let i = 0; i < requests.length; i++) names[i] = (dependencies[i] = answer(requests[i], name)).name;
  native.bindModule(name, names);
  return dependencies;
}

/** Load the module that a request leads to, and none of its own imports. */
export function answer({ 0: specifier, 1: attributes, 2: names }: ModuleRequest, importer: string): LoadedModule {
  const own = imports.substitute?.(specifier, importer);
  if (typeof own === "string") return entries[own]!;
  if (own !== undefined) return synthetic(defineModuleOf(own, `own:${specifier}`, names), "builtin");
  try {
    const { path, query } = locate(specifier, entries[importer]?.path ?? importer);
    const entry = startsWith(path, "node:")
      ? synthetic(defineModuleOf(requirePublic(sliceText(path, 5)), path, names), "builtin")
      : (entries[path + query] ??= startsWith(path, "data:") ? addData(path) : addFile(path, query));
    if (attributes) checkAttributes(attributes, entry);
    return entry;
  } catch (error: any) {
    throw error instanceof SyntaxError ? error : pointAtImport(error, importer, specifier, null);
  }
}

function addFile(path: string, query: string): LoadedModule {
  const known = entries[path];
  if (known && known.kind !== "module") return known;
  const required = known ? undefined : Module._cache[path];
  if (required?.loaded === false) {
    throw codedError(Error, "ERR_REQUIRE_CYCLE_MODULE", `Cannot import CommonJS Module ${path} in a cycle.`);
  }
  const compiled = required ? undefined : (waiting[path] ?? compileFile(path, query, "import"));
  if (compiled?.kind === "module") return addEsModule(path, query, compiled.meta);
  if (query) return (entries[path] = addFile(path, ""));

  waiting[path] = compiled;
  const isJson = path.endsWith(".json");
  const names = isJson ? [] : [...commonJsNames(path, new Set(["module.exports"]), new Set())];
  native.defineSyntheticModule(path, ["default", ...names], () => {
    const exports = loadFile(path);
    return [exports, ...names.map((name) => (name === "module.exports" ? exports : readOwn(exports, name)))];
  });
  return synthetic(path, isJson ? "json" : "commonjs");
}

function addEsModule(path: string, query: string, meta: Record<string, unknown>): LoadedModule {
  meta.dirname = folderOf(path);
  meta.filename = path;
  meta.main = false;
  meta.resolve = (specifier: string) => resolveToUrl(`${specifier}`, path);
  defineLazily(meta, "url", () => urlOf(path) + query);
  return (entries[path + query] = { name: path + query, path, kind: "module", meta, isLinked: false });
}

function addData(url: string): LoadedModule {
  const { format, text } = readDataUrl(url);
  const name = `data:${++dataUrlCount}`; // a URL may be too long for every frame of a stack to hold
  const compiled = compile(text, name, format, 0);
  if (compiled.kind !== "module") {
    native.defineSyntheticModule(name, ["default"], () => [parseJsonFile(text, name)]);
    return synthetic(name, "json");
  }
  Object.assign(compiled.meta, { main: false, resolve: (specifier: string) => resolveToUrl(specifier, name), url });
  return { name, path: name, kind: "module", isLinked: false };
}

function synthetic(name: string, kind: LoadedModule["kind"]): LoadedModule {
  return { name, path: name, kind, dependencies: [], isLinked: false };
}

/** Adds to `names` those of a file, and of each file that it re-exports. */
function commonJsNames(path: string, names: Set<string>, seen: Set<string>): Set<string> {
  const { exports: own, reexports } = lexExports(path);
  seen.add(path);
  for (const name of own) if (name !== "default") names.add(name);
  for (const specifier of reexports) {
    try {
      const target = resolve(specifier, path, "require");
      if (seen.has(target) || !startsWith(target, "/")) continue;
      if (!Module._cache[target] && !entries[target]) {
        const compiled = compileForRequire(target);
        if (compiled.kind !== "module") waiting[target] = compiled;
      }
      commonJsNames(target, names, seen);
    } catch {
      // The `require` itself will report this, if it is ever reached.
    }
  }
  return names;
}

function readOwn(exports: any, name: string): unknown {
  try {
    return hasOwn(exports, name) ? exports[name] : undefined;
  } catch {
    return undefined; // as in Node, a getter that throws does not stop the import
  }
}

function checkAttributes(attributes: Record<string, string>, { kind, path }: LoadedModule): void {
  for (const [key, value] of Object.entries(attributes)) {
    if (key !== "type" || value !== "json") {
      const message = `Import attribute "${key}" with value "${value}" is not supported`;
      throw codedError(TypeError, "ERR_IMPORT_ATTRIBUTE_UNSUPPORTED", message);
    }
    if (kind !== "json") {
      throw codedError(TypeError, "ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE", `Module "${path}" is not of type "json"`);
    }
  }
}

/** The engine's own error names neither the importer nor the place. */
function missingExport(graph: Set<LoadedModule>): Error | undefined {
  for (const importer of [...graph].reverse()) {
    if (importer.kind !== "module") continue;
    for (const [index, [specifier, , names]] of native.moduleRequests(importer.name).entries()) {
      const dependency = importer.dependencies![index];
      const name = names.find((wanted) => wanted !== null && !native.moduleHasExport(dependency.name, wanted));
      if (typeof name !== "string") continue;
      return pointAtImport(new SyntaxError(describeMissing(name, specifier, dependency)), importer.name, specifier, name);
    }
  }
  return undefined;
}

export function describeMissing(name: string, specifier: string, { kind }: LoadedModule): string {
  return kind === "commonjs"
    ? `Named export '${name}' not found. The requested module '${specifier}' is a CommonJS module, which may not ` +
        `support all module.exports as named exports. Use: import pkg from '${specifier}'; const { ${name} } = pkg;`
    : `The requested module '${specifier}' does not provide an export named '${name}'`;
}

function checkSynchronous(entry: LoadedModule, seen: Set<LoadedModule>): void {
  if (seen.has(entry)) return;
  seen.add(entry);
  const { 0: isEvaluating, 1: hasAwait } = native.moduleState(entry.name);
  if (isEvaluating) {
    throw codedError(Error, "ERR_REQUIRE_CYCLE_MODULE", `Cannot require() ES Module ${entry.path} in a cycle.`);
  }
  if (hasAwait) {
    const message = "require() cannot be used on an ESM graph with top-level await. Use import() instead.";
    throw codedError(Error, "ERR_REQUIRE_ASYNC_MODULE", `${message}\n  Awaiting: ${entry.path}`);
  }
  for (const dependency of entry.dependencies!) checkSynchronous(dependency, seen);
}

function evaluateNow(name: string): void {
  const promise = native.evaluateModule(name);
  const { 0: state, 1: reason } = native.promiseDetails(promise)!;
  if (state !== 2) return;
  onSettled(promise, undefined, () => {});
  throw reason;
}

/** Code that was compiled to CommonJS looks for a default export only beside `__esModule`. */
function markedNamespace(path: string): object {
  const namespace = native.moduleNamespace(path);
  if (!("default" in namespace) || "__esModule" in namespace) return namespace;
  const name = `require:${path}`;
  native.defineModule('export * from "m"; export { default } from "m"; export const __esModule = true;', name, 0);
  native.bindModule(name, [path]);
  native.linkModule(name);
  evaluateNow(name);
  return native.moduleNamespace(name);
}
