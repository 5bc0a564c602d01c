// What lasts between the calls of a session, and what must not.

import { reportFailure } from "../core/failure.ts";
import { defineProperty, indexOfText, onSettled } from "../core/intrinsics.ts";
import { CompileFlags, native, type Variable } from "../core/native.ts";
import { call, dropTasks } from "../core/ops.ts";
import { completions } from "./completions.ts";
import { forgetEnvReads } from "./env.ts";
import { loop } from "./event-loop.ts";
import { process, requireBuiltin } from "./loader.ts";
import { moduleAt, requireFor } from "./modules/commonjs.ts";
import { type Entry, type OnFinished, readModuleValue } from "./modules/entry.ts";
import { forgetModule, linkMain } from "./modules/esm.ts";
import { nameBuiltinModules } from "./modules/eval-names.ts";
import { compile } from "./modules/files.ts";
import { exposeArguments } from "./process.ts";
import { defineGlobal } from "./properties.ts";
import { namesOf, showValue } from "./repl.ts";
import { exposeStdin } from "./stdio.ts";
import { runCallback, runMicrotasks } from "./ticks.ts";
import { reportUncaught, show, uncaught } from "./uncaught.ts";

const { timerListMap, immediateQueue } = requireBuiltin("internal/timers");
const { clearImmediate, clearTimeout } = requireBuiltin("timers");
const { randomInt, randomUUID } = requireBuiltin("internal/crypto/random");
const { entries, values } = Object;
const { deleteProperty } = Reflect;

/** Every top-level variable. The engine makes each property the variable's own cell. */
const scope: Record<string, unknown> = Object.create(null);
/** The variables that are accessors on `globalThis`, where a function from an earlier call finds them too. */
const exposed: Record<string, boolean> = Object.create(null);
/** Whether each variable that has a global's name is constant. Only later calls see these, and no library. */
const shadowing: Record<string, boolean> = Object.create(null);
/** The globals that the session began with, as opposed to the snippet's own, as from `x = 1`. */
const firstGlobals: Record<string, boolean> = Object.create(null);

/** Start a call. Returns what to do when it is over. */
export function startCall({ path, code, keepsLastExpression, isEval }: Entry, onFinished: OnFinished): () => void {
  const { 0: name, 1: isStrict, 2: isNewFork, 3: purpose } = call("session.start");
  renewProcess(path);
  if (isEval) nameBuiltinModules(code);
  if (isNewFork) spendCachedRandomness();

  const flags =
    CompileFlags.mayReturn |
    (keepsLastExpression ? CompileFlags.keepsCompletion : 0) |
    (isStrict ? 0 : CompileFlags.sloppy);
  let isDefined = false;
  let declared: Variable[] = [];
  runCallback(() => {
    const compiled = compile(code, name, "module", flags, entries(shadowing));
    if (compiled.kind !== "module") return;
    isDefined = true;
    linkMain(path, compiled.meta, name.slice(path.length), () => (declared = native.linkCall(name, scope)));
    for (let i = 0; i < declared.length; i++) expose(declared[i]);
    const onError = (error: unknown) => reportUncaught(error, true);
    const onValue = () => isDefined && onFinished(() => serve(purpose, readModuleValue(name)));
    onSettled(native.evaluateModule(name), onValue, onError);
    runMicrotasks();
  });

  return () => {
    if (loop.isStopped) dropTimers();
    dropTasks();
    completions.waiting = [];
    for (let i = 0; i < declared.length; i++) hideIfUnset(declared[i][0]);
    if (isDefined && indexOfText(code, "import.meta", 0) < 0) {
      forgetModule(name);
      native.releaseCall(name);
    }
    isDefined = false;
  };
}

function serve(purpose: string, value: unknown): unknown {
  if (purpose === "value") return value;
  return purpose === "names" ? namesOf(value) : showValue(value, purpose === "colored_entry");
}

function renewProcess(path: string): void {
  if (!uncaught.survive) {
    const module = moduleAt(path, null);
    const names = { module, exports: module.exports, require: requireFor(module) };
    for (const [name, value] of entries({ ...names, __filename: path, __dirname: module.path })) defineGlobal(name, value);
    for (const name of Object.getOwnPropertyNames(globalThis)) firstGlobals[name] = true;
  }
  uncaught.survive = (error, code) => {
    if (!loop.isStopped) reportFailure(error, show, code);
    loop.isStopped = true;
    dropTimers();
  };
  loop.isStopped = false;
  process.exitCode = undefined;
  exposeArguments();
  exposeStdin();
  forgetEnvReads();
}

function expose({ 0: name, 1: isConstant }: Variable): void {
  if (name in firstGlobals) {
    shadowing[name] = isConstant;
    return;
  }
  exposed[name] = true;
  defineProperty(globalThis, name, {
    configurable: true,
    enumerable: false,
    get: () => scope[name],
    set(value: unknown) {
      if (isConstant) throw new TypeError("Assignment to constant variable.");
      scope[name] = value;
    },
  });
}

/** A declaration that the call never reached declares nothing. */
function hideIfUnset(name: string): void {
  try {
    void scope[name];
  } catch {
    if (exposed[name]) deleteProperty(globalThis, name);
    delete exposed[name];
    delete shadowing[name];
  }
}

function dropTimers(): void {
  for (const list of values<any>(timerListMap)) {
    const timers = [];
    for (let timer = list._idleNext; timer && timer !== list; timer = timer._idleNext) timers.push(timer);
    for (const timer of timers) clearTimeout(timer);
  }
  for (let waiting = immediateQueue.head; waiting; waiting = waiting._idleNext) clearImmediate(waiting);
  // Node has taken these off its queue, and will finish its turn of them.
  for (let taken = loop.immediates; taken; taken = taken._idleNext) taken._onImmediate &&= () => {};
}

/** Node draws random bytes ahead of need, and a fork must not repeat those of its origin. */
function spendCachedRandomness(): void {
  for (let i = 0; i < 128; i++) randomUUID();
  for (let i = 0; i < 1024; i++) randomInt(2);
}
