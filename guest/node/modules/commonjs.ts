// `require` and `module`. As in Node, every load goes through `Module._load`, which packages may wrap.

import { apply, copyArray, lastIndexOfText, sliceText, startsWith } from "../../core/intrinsics.ts";
import type { Callable } from "../../core/native.ts";
import { requireBuiltin } from "../loader.ts";
import { builtinId, requirePublic } from "./builtins.ts";
import { compile, type Compiled, folderOf, parseJsonFile, requestKey, resolve } from "./files.ts";

const { validateString } = requireBuiltin("internal/validators");
const { ERR_INVALID_ARG_VALUE } = requireBuiltin("internal/errors").codes;
const { resolve: resolvePath } = requireBuiltin("path");

/** What `require` needs of ES modules. They load CommonJS in turn, so esm.ts builds on this file and fills it in. */
export const esm = {} as {
  compileForRequire(path: string): Compiled;
  isEsModule(path: string): boolean;
  requireEsModule(path: string): unknown;
};

export class Module {
  static _cache: Record<string, Module | undefined> = Object.create(null);

  id: string;
  path: string;
  exports: any = {};
  filename: string | null = null;
  loaded = false;
  children: Module[] = [];
  paths: string[] = [];
  readonly #parent: Module | null | undefined;

  constructor(id = "", parent?: Module | null) {
    this.id = id;
    this.path = folderOf(id);
    this.#parent = parent;
    if (parent) parent.children[parent.children.length] = this;
  }

  get parent(): Module | null | undefined {
    return this.#parent;
  }

  require(specifier: string): any {
    validateString(specifier, "id");
    if (specifier === "") throw new ERR_INVALID_ARG_VALUE("id", specifier, "must be a non-empty string");
    return Module._load(specifier, this);
  }

  _compile(code: string, filename: string): unknown {
    this.filename ??= filename;
    return run(this, compile(code, filename, "commonjs", 0));
  }

  static _load(specifier: string, parent?: Module): any {
    const id = builtinId(specifier);
    if (id !== undefined) return requirePublic(id);
    const path = Module._resolveFilename(specifier, parent);
    return startsWith(path, "node:") ? Module._load(path) : loadFile(path, parent);
  }

  static _resolveFilename(specifier: string, parent?: Module, _isMain?: boolean, options?: { paths?: string[] }): string {
    if (builtinId(specifier) !== undefined) return specifier;
    const importers = options?.paths?.map((folder) => resolvePath(folder, "noop.js"));
    let failure: unknown;
    for (const importer of importers?.length ? importers : [parent?.filename ?? resolvePath("noop.js")]) {
      try {
        return resolveOnce(specifier, importer);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  static _nodeModulePaths(folder: string): string[] {
    return copyArray((searchPaths[folder] ??= searchPathsFrom(folder)));
  }
}

const searchPaths: Record<string, string[] | undefined> = Object.create(null);

function searchPathsFrom(folder: string): string[] {
  const paths: string[] = [];
  for (let at = folder, above; at.length > 1; at = above) {
    above = folderOf(at);
    if (at !== `${above}/node_modules`) paths[paths.length] = `${at}/node_modules`;
  }
  paths[paths.length] = "/node_modules";
  return paths;
}

let main: Module | undefined;

const resolved: Record<string, string | undefined> = Object.create(null);

/** As in Node, a request gets the same answer for as long as that module stays loaded. */
function resolveOnce(specifier: string, importer: string): string {
  const key = requestKey(specifier, importer);
  const known = resolved[key];
  return known !== undefined && Module._cache[known] ? known : (resolved[key] = resolve(specifier, importer, "require"));
}

/** It gets a closure that holds every top-level variable. */
export type OnShown = (closure: Callable, module: Module) => void;

/** Run the entry, and give what its top level returned. With `onShown`, it was compiled to show its variables. */
export function runMain(body: Callable, path: string, onShown?: OnShown): unknown {
  const module = (main = Module._cache[path] = moduleAt(path, null));
  module.id = ".";
  if (!onShown) return run(module, { kind: "commonjs", body });
  const show = (closure: Callable) => onShown(closure, module);
  return run(module, { kind: "commonjs", body: (...args) => apply(body, args[0], [...args, show]) });
}

export function loadFile(path: string, parent?: Module): any {
  const cached = Module._cache[path];
  if (cached) return cached.loaded === false && esm.isEsModule(path) ? esm.requireEsModule(path) : cached.exports;
  const module = (Module._cache[path] = moduleAt(path, parent));
  try {
    (extensions[sliceText(path, lastIndexOfText(path, "."))] ?? loadSource)(module, path);
  } catch (error) {
    delete Module._cache[path];
    if (parent) parent.children = parent.children.filter((child) => child !== module);
    throw error;
  }
  return module.exports;
}

export function moduleAt(path: string, parent?: Module | null): Module {
  const module = new Module(path, parent);
  module.filename = path;
  module.paths = Module._nodeModulePaths(module.path);
  return module;
}

export function requireFor(module: Module): Callable {
  // As members they keep their names, which the bundler would change.
  const { require, resolve: resolveFilename }: Record<string, any> = {
    require: (specifier: string) => module.require(specifier),
    resolve(specifier: string, options?: { paths?: string[] }) {
      validateString(specifier, "request");
      return Module._resolveFilename(specifier, module, false, options);
    },
  };
  resolveFilename.paths = (specifier: string) => {
    if (builtinId(specifier) !== undefined) return null;
    return startsWith(specifier, ".") ? [module.path] : module.paths;
  };
  require.resolve = resolveFilename;
  require.main = main;
  require.extensions = extensions;
  require.cache = Module._cache;
  return require;
}

/** Packages add loaders here for endings of their own. */
export const extensions: Record<string, Callable | undefined> = Object.create(null);
for (const ending of [".js", ".json", ".node"]) extensions[ending] = loadSource;

function loadSource(module: Module, path: string): void {
  run(module, esm.compileForRequire(path));
}

function run(module: Module, compiled: Compiled): unknown {
  const path = module.filename!;
  let value: unknown;
  if (compiled.kind === "module") {
    module.exports = esm.requireEsModule(path);
  } else if (compiled.kind === "json") {
    module.exports = parseJsonFile(compiled.text, path);
  } else {
    value = apply(compiled.body, module.exports, [module.exports, requireFor(module), module, path, folderOf(path)]);
  }
  module.loaded = true;
  return value;
}
