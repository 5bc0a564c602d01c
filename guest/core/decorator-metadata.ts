// `emitDecoratorMetadata` has tsc record the types of what is decorated, which esbuild cannot know.
//
// A library that finds no record often goes on, and injects or validates nothing. So a mark takes the place of each
// record, and reading it throws. Code that never asks for a type runs as it would under tsc.

import { unsupported } from "./errors.ts";
import { apply, defineProperty } from "./intrinsics.ts";

/** What the package reflect-metadata adds to `Reflect`. */
const metadata = Reflect as unknown as Record<string, ((...values: any[]) => any) | undefined>;
const sourceOf = Function.prototype.toString;
const watchedReaders = new WeakSet<object>();

function refuse(): never {
  const error = unsupported('Reading a type that "emitDecoratorMetadata" would record');
  error.message += ". Name the types in the decorators, and set that option to false in tsconfig.json";
  throw error;
}

/** It throws when it is used too, since a program may keep records where we do not see them read. */
const MARK = new Proxy(Object.assign(() => {}, { [Symbol.for("nodejs.util.inspect.custom")]: refuse }), {
  apply: refuse,
  get: refuse,
  getPrototypeOf: refuse,
  has: refuse,
  ownKeys: refuse,
});

/** Called before the decorators of a class, or of its member `key`. Like tsc's code, it needs `Reflect.metadata`. */
export function withholdTypes(target: object, key?: PropertyKey): void {
  if (typeof metadata.metadata !== "function") return;
  watch("getMetadata");
  watch("getOwnMetadata");
  for (const [name, value] of Object.entries(recordsOf(target, key))) metadata.metadata(`design:${name}`, value)(target, key);
}

function recordsOf(target: object, key?: PropertyKey): Record<string, unknown> {
  if (key === undefined) {
    const text: string = apply(sourceOf, target, []);
    if ((target as Function).length || /\bconstructor\(\s*[^\s)]/.test(text)) return { paramtypes: MARK };
    return /\bconstructor\(/.test(text) ? { paramtypes: [] } : {}; // with no parameters, there is no type to withhold
  }
  const member = Object.getOwnPropertyDescriptor(target, key);
  if (typeof member?.value === "function") return { type: MARK, paramtypes: MARK, returntype: MARK };
  return member?.get || member?.set ? { type: MARK, paramtypes: MARK } : { type: MARK };
}

function watch(name: string): void {
  const read = metadata[name];
  if (typeof read !== "function" || watchedReaders.has(read)) return;
  const watched = (...values: unknown[]) => {
    const found = apply(read, Reflect, values);
    return found === MARK ? refuse() : found;
  };
  watchedReaders.add(watched);
  defineProperty(Reflect, name, { value: watched, configurable: true, writable: true });
}
