// A run with tests: the candidate's top level, then that of the tests, then the tests that they declared.

import { markSyntaxError } from "../core/failure.ts";
import { onSettled } from "../core/intrinsics.ts";
import { type Callable, CompileFlags, native, Side } from "../core/native.ts";
import { call } from "../core/ops.ts";
import type { Framework, FrameworkName } from "../frameworks/contract.ts";
import { completeLater, loop } from "../node/event-loop.ts";
import { Module, moduleAt, requireFor } from "../node/modules/commonjs.ts";
import { type Entry, type OnFinished, runModule, startEntry } from "../node/modules/entry.ts";
import { imports } from "../node/modules/esm.ts";
import { reserved } from "../node/modules/files.ts";
import { defineGlobal } from "../node/properties.ts";
import { splitFields } from "../node/run.ts";
import { endWithFailure } from "../node/uncaught.ts";
import { assert } from "./assert.ts";
import { keepChangesApart } from "./built-ins.ts";
import { progress } from "./ending.ts";
import { frameworks } from "./frameworks.ts";
import { nodeRunner } from "./node-test.ts";
import { loadModulesAsFrameworksDo } from "./project.ts";
import { suite } from "./record.ts";
import { importedFramework, inheritedBy, ownModule, ownOrBuiltinModule, scope } from "./scope.ts";

const MODULE_SYNTAX = /^(?:import\s*[\s{*"']|export\s*[\s{*])/m;
const NODE_RUNNER = /["']node:test["']/;
const ENDING = /\.[cm]?[jt]sx?$/;

interface Tests {
  path: string;
  code: string;
  isStrict: boolean;
  framework: Framework;
  pattern: RegExp | undefined;
  module: Module;
}

export function startSuite(entry: Entry, onFinished: OnFinished): void {
  const tests = readTests();
  suite.path = tests.path;
  suite.hasCandidate = tests.path !== entry.path;
  if (suite.hasCandidate) startCandidate(entry, tests, onFinished);
  else startAlone(tests, onFinished);
}

function readTests(): Tests {
  const { 0: usual, 1: format, 2: path, 3: patternText, 4: code } = splitFields(call("suite.start"), 5);
  const framework = importedFramework(code) ?? frameworks[usual as FrameworkName];
  const pattern = (nodeRunner.pattern = patternText ? new RegExp(patternText) : undefined);
  const isStrict = format === "module" || (code.includes("port") && MODULE_SYNTAX.test(code));
  return { path, code, isStrict, framework, pattern, module: moduleAt(path, null) };
}

/** A test file is trusted as its imports are, so a helper gets the same modules and globals. */
function startAlone(tests: Tests, onFinished: OnFinished): void {
  for (const [name, value] of Object.entries(tests.framework.globals)) defineGlobal(name, value);
  const load = Module._load;
  Module._load = (specifier, parent) => ownModule(specifier) ?? load(specifier, parent);
  imports.substitute = ownModule;
  if (!NODE_RUNNER.test(tests.code)) loadModulesAsFrameworksDo(tests.framework);
  const require = requireFor(tests.module);
  runTests(tests, { require: Object.assign(require, { main: tests.module }) }, undefined, onFinished);
}

function startCandidate(entry: Entry, tests: Tests, onFinished: OnFinished): void {
  const ownName = `.${entry.path.slice(entry.path.lastIndexOf("/")).replace(ENDING, "")}`;
  const isSolution = (specifier: string) => ["./solution", ownName].includes(specifier.replace(ENDING, ""));
  const sharedRequire = requireFor(tests.module);
  let candidate: Callable | string = entry.path;
  let exported = (): object => native.moduleNamespace(entry.path);

  function require(specifier: string): unknown {
    return isSolution(specifier) ? exported() : (ownOrBuiltinModule(specifier) ?? sharedRequire(specifier));
  }
  imports.substitute = (specifier, importer) => {
    if (importer !== tests.path) return undefined;
    if (!isSolution(specifier)) return ownOrBuiltinModule(specifier);
    return typeof candidate === "string" ? candidate : exported();
  };
  const names = { ...tests.framework.globals, require: Object.assign(require, { main: tests.module }) };
  const onShown = (closure: Callable, module: Module) => {
    candidate = closure;
    exported = () => module.exports;
  };

  reserved.name = tests.path;
  keepChangesApart();
  startEntry({ ...entry, onShown }, (readValue) => {
    if (readValue) runTests(tests, names, candidate, () => onFinished(readValue));
  });
}

/** Like a session's call, the tests are a module that may also use `require`, and is strict only if it looks like one. */
function runTests(tests: Tests, names: object, candidate: Callable | string | undefined, onFinished: () => void): void {
  const { path, code, module, framework } = tests;
  const values = { assert, module, exports: module.exports, __filename: path, __dirname: module.path, ...names };
  const flags = CompileFlags.mayReturn | (tests.isStrict ? 0 : CompileFlags.sloppy);
  let meta: Record<string, unknown>;
  try {
    meta = native.defineModule(code, path, flags, inheritedBy(code, values, candidate));
  } catch (error) {
    endWithFailure(markSyntaxError(error));
  }
  native.markSide(path, Side.tests);
  progress.framework = framework;
  const link = () => {
    native.linkCall(path, scope);
    native.watchPromises(true);
  };
  const afterTopLevel: OnFinished = (readValue) => {
    onFinished();
    if (readValue) runDeclared(tests);
  };
  runModule(meta, path, afterTopLevel, link);
}

function runDeclared({ framework, pattern }: Tests): void {
  if (!framework.hasTests()) {
    progress.isDone = true;
    return;
  }
  native.watchPromises(false);
  progress.isRunning = true;
  // As in Jest, a timer that is still set keeps nothing waiting. A rejection that is already due gets its turn.
  const stop = () => {
    progress.isDone = true;
    loop.isStopped = !nodeRunner.hasTests;
  };
  void onSettled(framework.run(pattern), () => completeLater(stop));
}
