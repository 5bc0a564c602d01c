// The HTML Standard's structured clone. Sender and receiver share a heap, so it copies in one pass.

import { viewBytes } from "../../core/bytes.ts";
import { unwatched } from "../../core/made-up.ts";
import { native } from "../../core/native.ts";
import { env } from "../env.ts";
import { dataCloneError, HostObjects } from "./host-objects.ts";
import { SharedHandle } from "./shared-handle.ts";

const { classOf } = native;
const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf, hasOwn, keys } = Object;
const { apply } = Reflect;
const ObjectPrototype = Object.prototype;
const ArrayPrototype = Array.prototype;

type Fields = Record<string, unknown>;
type Copier = (value: never, cloner: Cloner) => object;
type ViewClass = new (buffer: ArrayBufferLike, offset: number, length?: number) => ArrayBufferView;

/** A copy of `value`. What `transferList` names is moved into it, and also returned in its new form. */
export function clone(value: unknown, transferList: readonly unknown[]): { data: unknown; transferred: object[] } {
  const cloner = new Cloner();
  const transfers = cloner.hosts.prepareTransfers(transferList);
  for (const { source, target } of transfers) cloner.remember(source, target);
  const data = cloner.copy(value);
  for (const transfer of transfers) transfer.commit((state) => cloner.copy(state));
  cloner.hosts.revive();
  return { data, transferred: transfers.map(({ target }) => target) };
}

class Cloner {
  readonly hosts = new HostObjects();
  readonly #copies = new Map<object, object>();

  copy(value: unknown): unknown {
    if (typeof value === "symbol" || typeof value === "function") throw uncloneable(value);
    if (typeof value !== "object" || value === null) return value;
    const known = this.#copies.get(value);
    if (known !== undefined) return known;
    const copier = value === env ? copyObject : COPIERS[classOf(value)]; // ours is a proxy
    if (copier !== undefined) return copier(value as never, this);
    if (unwatched(value) === value) throw uncloneable(value);
    return this.copy(unwatched(value));
  }

  /** Call before copying what is inside, which may lead back to `source`. */
  remember<T extends object>(source: object, copy: T): T {
    this.#copies.set(source, copy);
    return copy;
  }

  copyFields(source: object, copy: object, inherited: object): object {
    const names = keys(source);
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string;
      if (!hasOwn(source, name)) continue; // a getter deleted it
      const value = this.copy((source as Fields)[name]);
      if (name in inherited) defineProperty(copy, name, { value, writable: true, enumerable: true, configurable: true });
      else (copy as Fields)[name] = value;
    }
    return copy;
  }

  copyHostObject(source: object): object {
    const copy = this.hosts.startClone(source);
    this.remember(source, copy.target);
    copy.commit((state) => this.copy(state));
    return copy.target;
  }
}

function copyObject(source: object, cloner: Cloner): object {
  if (HostObjects.has(source)) return cloner.copyHostObject(source);
  if (SharedHandle.is(source)) return source;
  return cloner.copyFields(source, cloner.remember(source, {}), ObjectPrototype);
}

function copyArray(source: unknown[], cloner: Cloner): object {
  const { length } = source;
  const copy = cloner.remember(source, [] as unknown[]);
  cloner.copyFields(source, copy, ArrayPrototype);
  copy.length = length;
  return copy;
}

const { entries: mapEntries } = Map.prototype;
function copyMap(source: Map<unknown, unknown>, cloner: Cloner): object {
  const copy = cloner.remember(source, new Map<unknown, unknown>());
  const entries = [...mapEntries.call(source)]; // a getter may change the source on the way
  for (const [key, value] of entries) copy.set(cloner.copy(key), cloner.copy(value));
  return copy;
}

const { values: setValues } = Set.prototype;
function copySet(source: Set<unknown>, cloner: Cloner): object {
  const copy = cloner.remember(source, new Set<unknown>());
  const values = [...setValues.call(source)];
  for (const value of values) copy.add(cloner.copy(value));
  return copy;
}

const ERROR_CLASSES = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
function copyError(source: Error, cloner: Cloner): object {
  if (HostObjects.has(source)) return cloner.copyHostObject(source);
  const name = String(source.name);
  const Kind = ERROR_CLASSES.find((candidate) => candidate.name === name) ?? Error;
  const message = getOwnPropertyDescriptor(source, "message");
  const copy = cloner.remember(source, message && "value" in message ? new Kind(`${message.value}`) : new Kind());
  const { stack } = source;
  defineHidden(copy, "stack", typeof stack === "string" ? stack : undefined);
  const cause = getOwnPropertyDescriptor(source, "cause");
  if (cause && "value" in cause) defineHidden(copy, "cause", cloner.copy(cause.value));
  return copy;
}

function copyArrayBuffer(source: ArrayBuffer, cloner: Cloner): object {
  if (source.detached) throw dataCloneError("An ArrayBuffer is detached and could not be cloned.");
  const copy = new ArrayBuffer(source.byteLength, source.resizable ? { maxByteLength: source.maxByteLength } : undefined);
  viewBytes(copy).set(viewBytes(source));
  return cloner.remember(source, copy);
}

function viewCopier(View: ViewClass, prototype: object, lengthName: string): Copier {
  const [buffer, offset, size, length] = ["buffer", "byteOffset", "byteLength", lengthName].map(
    (name) => getOwnPropertyDescriptor(prototype, name)?.get,
  ) as [() => ArrayBuffer, () => number, () => number, () => number];
  return (source: ArrayBufferView, cloner) => {
    const memory = cloner.copy(apply(buffer, source, [])) as ArrayBuffer;
    const start = apply(offset, source, []);
    // Nothing says whether a view follows its buffer's size. One that reaches the end is taken to.
    const isTracking = memory.resizable && start + apply(size, source, []) === memory.byteLength;
    return cloner.remember(source, new View(memory, start, isTracking ? undefined : apply(length, source, [])));
  };
}

/** For objects that hold one primitive, which `read` gets even from a subclass that hides it. */
function valueCopier<T>(read: () => T, make: (value: T) => object): Copier {
  return (source: object, cloner) => cloner.remember(source, make(apply(read, source, [])));
}

const VIEW_CLASSES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float16Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
] as ViewClass[];

// By the engine's class of an object, which no change of prototype can disguise.
const COPIERS: (Copier | undefined)[] = [];
const register = (sample: object, copier: Copier) => (COPIERS[classOf(sample)] = copier);
register({}, copyObject);
register([], copyArray);
register(new Map(), copyMap);
register(new Set(), copySet);
register(new Error(), copyError);
register(/./, (source: RegExp, cloner) => cloner.remember(source, new RegExp(source)));
register(new Date(0), valueCopier(Date.prototype.getTime, (time) => new Date(time)));
register(Object(true), valueCopier(Boolean.prototype.valueOf, Object));
register(Object(0), valueCopier(Number.prototype.valueOf, Object));
register(Object(0n), valueCopier(BigInt.prototype.valueOf, Object));
register(Object(""), valueCopier(String.prototype.valueOf, Object));
register(new ArrayBuffer(0), copyArrayBuffer);
register(new SharedArrayBuffer(0), (source: SharedArrayBuffer) => source);
register(new DataView(new ArrayBuffer(0)), viewCopier(DataView, DataView.prototype, "byteLength"));
for (const View of VIEW_CLASSES) {
  register(new View(new ArrayBuffer(0), 0), viewCopier(View, getPrototypeOf(View.prototype), "length"));
}

function defineHidden(target: object, name: string, value: unknown): void {
  defineProperty(target, name, { value, writable: true, configurable: true });
}

function uncloneable(value: object | symbol): Error {
  return dataCloneError(`${describe(value)} could not be cloned.`);
}

/** Names a value as V8 does in this message. */
function describe(value: object | symbol): string {
  if (typeof value === "symbol") return value.toString();
  if (typeof value === "function") return Function.prototype.toString.call(value);
  const tag = ObjectPrototype.toString.call(value);
  if (/(Array|Symbol|Iterator|Generator|Module)]$/.test(tag)) return tag;
  return `#<${value.constructor?.name ?? "Object"}>`;
}
