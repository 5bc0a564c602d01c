// A candidate may change any built-in, and only the candidate sees the change.
//
// The engine asks before a guarded object changes. When the tests did not ask for it, the property becomes an accessor
// that answers each side from a version of its own. So a candidate that changes nothing pays nothing.

import { unsupported } from "../core/errors.ts";
import { native, Side } from "../core/native.ts";
import { primordials, process, requireBuiltin } from "../node/loader.ts";
import { noteChangeByTests } from "./owed-callbacks.ts";

/** Modules whose functions and classes the tests or their runners rely on. */
const GUARDED_MODULES = [
  "assert",
  "async_hooks",
  "buffer",
  "diagnostics_channel",
  "events",
  "internal/abort_controller",
  "internal/event_target",
  "timers",
  "timers/promises",
  "util",
  "util/types",
];
const NAMESPACES = [Atomics, Intl, JSON, Math, Reflect, requireBuiltin("internal/console/global")];

const { create, getPrototypeOf, hasOwn, setPrototypeOf } = Object;
const { defineProperty, deleteProperty, get, getOwnPropertyDescriptor, ownKeys, set } = Reflect;

/** Of one guarded object. Each holds the properties that have been split, and inherits as the object does. */
interface Versions {
  original: object;
  candidates: object;
}

const versionsOf: Map<object, Versions> = new primordials.SafeMap();
const splitGetters: WeakSet<object> = new primordials.SafeWeakSet();
const builtIns: WeakSet<object> = new primordials.SafeWeakSet();
const methodsOfProcess: Record<PropertyKey, true> = create(null);
const guardedGlobals: Record<PropertyKey, true> = create(null);

/** At build time. It changes nothing until `keepChangesApart`. */
export function guardBuiltIns(): void {
  const iterators = [[].values(), new Map().values(), new Set().values(), ""[Symbol.iterator](), "".matchAll(/./g)];
  const unnamed = [...iterators, [].values().map(Number), function* () {}, async function* () {}, async () => {}];
  const modules = [...GUARDED_MODULES.map(requireBuiltin), requireBuiltin("internal/timers").Timeout];
  const found = new Set<object>([globalThis, ...NAMESPACES, ...modules, ...unnamed.map(getPrototypeOf)]);
  for (const object of found) {
    if (getPrototypeOf(object)) found.add(getPrototypeOf(object));
    for (const key of ownKeys(object)) {
      const { value } = getOwnPropertyDescriptor(object, key)!;
      if (typeof value === "function" || (key === "prototype" && value)) found.add(value);
    }
  }
  for (const object of found.add(process)) {
    native.guard(object);
    builtIns.add(object);
  }
  for (let owner = process; owner; owner = getPrototypeOf(owner)) {
    for (const key of ownKeys(owner)) if (typeof describe(owner, key)!.value === "function") methodsOfProcess[key] = true;
  }
  for (const key of ownKeys(globalThis)) guardedGlobals[key] = true;
  native.markSide((native.hooks.divertChange = divertChange), Side.framework);
}

export function keepChangesApart(): void {
  native.startGuarding(guardedGlobals);
}

function divertChange(object: object, key: PropertyKey | undefined, side: number): object {
  if (!builtIns.has(object)) {
    if (side === Side.tests) noteChangeByTests(object, key);
    return object;
  }
  if (isState(object, key)) return object;
  if (key === undefined) {
    if (side === Side.tests) return object;
    throw unsupported("Changing the prototype of a built-in, in a job with tests,");
  }
  const descriptor = describe(object, key);
  if (descriptor?.configurable === false) return object;
  const isSplit = descriptor?.get !== undefined && splitGetters.has(descriptor.get);
  if (side === Side.tests) {
    // What the tests do, such as spying, is meant for the candidate too.
    if (isSplit) copyProperty(versionsOf.get(object)!.original, object, key);
    return object;
  }
  let versions = versionsOf.get(object);
  if (!versions) {
    versions = { original: create(getPrototypeOf(object)), candidates: create(getPrototypeOf(object)) };
    versionsOf.set(object, versions);
  }
  if (!isSplit) {
    copyProperty(object, versions.original, key);
    copyProperty(object, versions.candidates, key);
    const isNewName = typeof key === "string" && !(key in object);
    defineProperty(object, key, splitAccessor(versions, key, isNewName, descriptor?.enumerable ?? false));
  }
  return versions.candidates;
}

/** What Node's library itself keeps changing, and no verdict depends on. */
function isState(object: object, key: PropertyKey | undefined): boolean {
  if (object === process) return key !== undefined && !(key in methodsOfProcess);
  return object === primordials.Error && key === "stackTraceLimit";
}

/** The tests may use a new name, such as `[].last()`. `JSON.stringify` and the matchers must not find a new `toJSON`. */
function splitAccessor({ original, candidates }: Versions, key: PropertyKey, isNewName: boolean, enumerable: boolean) {
  const accessor = {
    __proto__: null,
    configurable: true,
    enumerable,
    get(this: unknown): unknown {
      const isCandidates = native.callingSide() === Side.candidate || (isNewName && native.isCalledByTests());
      return get(isCandidates ? candidates : original, key, this);
    },
    // Only an object that inherits the property gets here.
    set(this: unknown, value: unknown): void {
      set(native.callingSide() === Side.candidate ? candidates : original, key, value, this);
    },
  };
  splitGetters.add(accessor.get);
  return accessor;
}

function copyProperty(from: object, to: object, key: PropertyKey): void {
  if (hasOwn(from, key)) defineProperty(to, key, describe(from, key)!);
  else deleteProperty(to, key);
}

function describe(object: object, key: PropertyKey): PropertyDescriptor | undefined {
  const descriptor = getOwnPropertyDescriptor(object, key);
  return descriptor && setPrototypeOf(descriptor, null);
}
