// Jest and Vitest compile a project's modules before they run them, and so forgive what Node refuses. So do we.

import { native } from "../core/native.ts";
import { framesOf } from "../core/stack.ts";
import type { Framework } from "../frameworks/contract.ts";
import { hasVariable } from "../node/env.ts";
import { process } from "../node/loader.ts";
import { moduleAt, requireFor } from "../node/modules/commonjs.ts";
import { imports, type LoadedModule } from "../node/modules/esm.ts";
import { folderOf } from "../node/modules/files.ts";
import { defineGlobal } from "../node/properties.ts";

const COMMONJS_NAMES: Record<string, (path: string) => unknown> = {
  require: (path) => requireFor(moduleAt(path, null)),
  __filename: (path) => path,
  __dirname: folderOf,
};

let adapterCount = 0;

export function loadModulesAsFrameworksDo(framework: Framework): void {
  for (const [name, value] of Object.entries({ NODE_ENV: "test", ...framework.variables })) {
    if (!hasVariable(name)) process.env[name] = value;
  }
  const addedMeta = framework.importMeta?.();
  imports.beforeLink = (graph) => {
    const modules = graph.filter(({ kind, path }) => kind === "module" && isOfProject(path));
    for (const { meta } of modules) if (meta) Object.assign(meta, addedMeta);
    // A name that is re-exported from CommonJS must be found before it can be called missing.
    for (const each of modules) adaptImports(each, ["commonjs", "json"]);
    for (const each of modules) adaptImports(each, ["module"]);
  };
  for (const [name, valueIn] of Object.entries(COMMONJS_NAMES)) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get() {
        const path = framesOf(new Error())[1]?.[1];
        return path && isOfProject(path) ? valueIn(path) : undefined;
      },
      set(value) {
        defineGlobal(name, value);
      },
    });
  }
}

function isOfProject(path: string): boolean {
  return path.startsWith("/") && !path.includes("/node_modules/");
}

/** Any name may be imported: a type that is re-exported is undefined. `default` heeds `__esModule`. */
function adaptImports(importer: LoadedModule, kinds: LoadedModule["kind"][]): void {
  const dependencies = importer.dependencies!;
  for (const [index, [, , wanted]] of native.moduleRequests(importer.name).entries()) {
    const dependency = dependencies[index];
    if (!kinds.includes(dependency.kind)) continue;
    const isAdapted = (name: string | null) =>
      name !== null && (!native.moduleHasExport(dependency.name, name) || (name === "default" && dependency.kind === "commonjs"));
    const names = [...new Set(wanted.filter(isAdapted))] as string[];
    if (names.length === 0) continue;
    dependencies[index] = adapterOf(dependency, names);
    native.bindModule(importer.name, dependencies.map(({ name }) => name));
  }
}

function adapterOf(module: LoadedModule, names: string[]): LoadedModule {
  const isCommonJs = module.kind !== "module";
  const lines = ['export * from "m";', isCommonJs ? 'import all from "m";' : "var all;"];
  if (!names.includes("default") && native.moduleHasExport(module.name, "default")) lines.push('export { default } from "m";');
  for (const [index, name] of names.entries()) {
    const value = name === "default" ? "all?.__esModule ? all.default : all" : `all?.[${JSON.stringify(name)}]`;
    lines.push(`var v${index} = ${value}; export { v${index} as ${JSON.stringify(name)} };`);
  }
  const name = `adapter:${++adapterCount}`;
  native.defineModule(lines.join("\n"), name, 0);
  native.bindModule(name, native.moduleRequests(name).map(() => module.name));
  return { name, path: module.path, kind: "builtin", dependencies: [module], isLinked: true };
}
