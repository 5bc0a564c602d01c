// What Node has and we lack. `check` learns it from the marks that are made here, so it keeps no list of its own.

import { unsupported } from "../core/errors.ts";

/** The feature that every call of a public function runs into, by its name: `zlib.zstdCompress`. */
export const innerRefusals = new Map<string, string>();

/** A function, or a class, that can be imported and extended but throws when it is used. */
export function refusal(feature: string, name = feature.slice(feature.lastIndexOf(".") + 1)): (...args: unknown[]) => never {
  function refuse(): never {
    throw unsupported(feature);
  }
  return markRefused(Object.defineProperty(refuse, "name", { value: name }), feature);
}

/** A member of a binding that throws, and with it Node's own `functions`, which always call it. */
export function innerRefusal(feature: string, functions = [feature]): () => never {
  for (const name of functions) innerRefusals.set(name, feature);
  return refusal(feature);
}

export function markRefused<T extends object>(value: T, feature: string): T {
  return new Mark(value, feature) as unknown as T;
}

export function refusedFeature(value: unknown): string | undefined {
  return Object(value) === value ? Mark.read(value as object) : undefined;
}

/** A constructor that returns its argument, so that a subclass adds its private field to that. */
const Host = function (value: object) {
  return value;
} as unknown as new (value: object) => object;

/** Unlike a property, a snippet cannot see it and a proxy does not hear of it. Unlike a WeakMap, it costs the collector nothing. */
class Mark extends Host {
  readonly #feature: string;

  constructor(value: object, feature: string) {
    super(value);
    this.#feature = feature;
  }

  static read(value: object): string | undefined {
    return #feature in value ? value.#feature : undefined;
  }
}
