// Whether a module has an export, as the engine would find it. Files are loaded as for a run, and none is evaluated.

import { type ModuleRequest, native } from "../core/native.ts";
import { exportNames, requirePublic } from "../node/modules/builtins.ts";
import { answer, describeMissing, type LoadedModule } from "../node/modules/esm.ts";
import { locate } from "../node/modules/urls.ts";

/** The modules whose own imports have been bound to the real ones, with the first failure among those. */
const completed = new Map<LoadedModule, Error | undefined>();
let count = 0;

/** Why `importer` could not import `name`, if it could not. Throws what a run would, if a file that might have it does not load. */
export function whyMissing(name: string, specifier: string, importer: string): string | undefined {
  const module = load([specifier, undefined, [name]], importer);
  if (module.kind === "module") {
    if (hasOwnExport(module, name)) return undefined;
    const failure = loadReexports(module);
    if (native.moduleHasExport(module.name, name)) return isAmbiguous(module, name) ? describeAmbiguous(name, specifier) : undefined;
    if (failure) throw failure;
  } else if (native.moduleHasExport(module.name, name)) return undefined;
  return describeMissing(name, specifier, module);
}

/** A built-in gets a module that has only its names, since to read an export may call an op of a run. */
function load(request: ModuleRequest, importer: string): LoadedModule {
  const { path } = locate(request[0], importer);
  return path.startsWith("node:") ? moduleWith(["default", ...exportNames(requirePublic(path.slice(5)), request[2])]) : answer(request, importer);
}

function moduleWith(names: string[]): LoadedModule {
  const name = `check:${++count}`;
  native.defineSyntheticModule(name, names, () => []);
  return { name, path: name, kind: "builtin", isLinked: false };
}

/** Most files declare what they export, and then nothing that they import need be read. */
function hasOwnExport(module: LoadedModule, name: string): boolean {
  if (completed.has(module)) return false;
  const nothing = moduleWith([]).name;
  native.bindModule(module.name, native.moduleRequests(module.name).map(() => nothing));
  return native.moduleHasExport(module.name, name);
}

function loadReexports(root: LoadedModule): Error | undefined {
  const graph = new Set([root]);
  for (const module of graph) {
    if (!completed.has(module)) complete(module);
    for (const each of module.dependencies!) if (each.kind === "module") graph.add(each);
  }
  return [...graph].map((module) => completed.get(module)).find(Boolean);
}

function complete(module: LoadedModule): void {
  let failure: Error | undefined;
  module.dependencies = native.moduleRequests(module.name).map((request) => {
    try {
      return load(request, module.path);
    } catch (error: any) {
      failure ??= error;
      return moduleWith([]);
    }
  });
  native.bindModule(module.name, module.dependencies.map(({ name }) => name));
  completed.set(module, failure);
}

/** Two `export *` that give one name different values give it to nobody. Only linking tells. */
function isAmbiguous(module: LoadedModule, name: string): boolean {
  const suppliers = module.dependencies!.filter((each) => native.moduleHasExport(each.name, name));
  if (suppliers.length < 2 || module.dependencies!.some(({ kind }) => kind === "builtin")) return false;
  const probe = `check:${++count}`;
  native.defineModule(`export { ${JSON.stringify(name)} } from "m"`, probe, 0);
  native.bindModule(probe, [module.name]);
  try {
    native.linkModule(probe);
    return false;
  } catch (error: any) {
    return error.message.includes(`'${name}'`) && error.message.includes("ambiguous");
  }
}

function describeAmbiguous(name: string, specifier: string): string {
  return `The requested module '${specifier}' contains conflicting star exports for name '${name}'`;
}
