// The files of the module roots, which the host finds and reads.

import ts from "typescript";
import { call, type Request } from "./host.ts";
import { deferred, deferredPath, isInLibrary, libraryHost, OPTIONS, resolveInLibrary, TEST_PACKAGES } from "./library.ts";

const FRAMEWORK_MODULE = /^(?:@jest\/globals|vitest|vitest\/globals)$/;
const FRAMEWORK_TYPES = /^(?:jest|vitest|vitest\/globals)$/;

/** A host for the library, the roots, and the files in `given`. */
export function createHost(given: Map<string, ts.SourceFile>, request: Request): ts.CompilerHost {
  const cache = ts.createModuleResolutionCache("/", (path) => path, OPTIONS);
  const parsed = new Map(given);

  /** The files to resolve a bare name from, in turn. */
  function importersFor(importer: string, isOfFramework: boolean): string[] {
    const folders = [...request.packageFolders, ...(isOfFramework && request.framework ? [TEST_PACKAGES] : [])];
    return [importer, ...folders.map((folder) => `${folder}/importer.ts`)];
  }

  function resolve(name: string, importer: string, mode: ts.ResolutionMode) {
    const builtin = deferredPath(name);
    // Without `node:`, these two names belong to packages.
    if (deferred.has(builtin) && !/^(test|sqlite)\b/.test(name)) {
      return { resolvedModule: { resolvedFileName: builtin, extension: ts.Extension.Dts } };
    }
    const from = (path: string, specifier = name) =>
      ts.resolveModuleName(specifier, path, OPTIONS, host, cache, undefined, mode);
    if (name.startsWith("../")) return from(importer, call("types.join", importer.replace(/\/[^/]*$/, ""), name));
    if (ts.isExternalModuleNameRelative(name)) return from(importer);

    for (const target of call("types.aliases", name, importer)) {
      // As in a run, a package is entered by its name.
      const [, home, inPackage] = /^(.*)\/node_modules\/(.+)/.exec(target) ?? [];
      const byName = home === undefined ? undefined : from(`${home}/importer.ts`, inPackage);
      const found = byName?.resolvedModule ? byName : from(importer, target);
      if (found.resolvedModule) return found;
    }

    let untyped: ts.ResolvedModuleWithFailedLookupLocations | undefined;
    const [bare, ...granted] = call("types.granted", name, importer) ?? [name];
    for (const path of [...granted, ...importersFor(importer, FRAMEWORK_MODULE.test(name))]) {
      const found = from(path, bare);
      const file = found.resolvedModule?.resolvedFileName;
      if (file === undefined) continue;
      // A later folder may have types for the package that a run would load, but not another copy of it.
      if (/\.[cm]?jsx?$/.test(file)) untyped ??= found;
      else if (!untyped || file.includes("/@types/") || isInLibrary(file)) return found;
    }
    return untyped ?? { resolvedModule: undefined };
  }

  /** For `/// <reference types>`. The first place that the compiler looks has our own `@types/node`. */
  function resolveReference(name: string, importer: string) {
    for (const path of importersFor(importer, FRAMEWORK_TYPES.test(name))) {
      const found = ts.resolveTypeReferenceDirective(name, path, OPTIONS, host);
      if (found.resolvedTypeReferenceDirective) return found;
    }
    return { resolvedTypeReferenceDirective: undefined };
  }

  const host: ts.CompilerHost = {
    ...libraryHost,
    fileExists: (path) => given.has(path) || isInLibrary(path) || call("types.find", path) !== null,
    realpath: (path) => call("types.find", path) ?? path,
    readFile: (path) => libraryHost.readFile(path) ?? call("types.read", path) ?? undefined,
    getSourceFile(path, options) {
      const known = parsed.get(path) ?? libraryHost.getSourceFile(path, options);
      if (known) return known;
      const text = deferred.get(path) ?? host.readFile(path);
      if (text !== undefined) parsed.set(path, ts.createSourceFile(path, text, options));
      return parsed.get(path);
    },
    resolveModuleNameLiterals: (names, importer, _reference, options, file) =>
      names.map((name) =>
        isInLibrary(importer)
          ? resolveInLibrary(name.text, importer)
          : resolve(name.text, importer, ts.getModeForUsageLocation(file, name, options)),
      ),
    resolveTypeReferenceDirectiveReferences: (references, importer) =>
      references.map((each) => resolveReference(typeof each === "string" ? each : each.fileName, importer)),
  };
  return host;
}
