// What the real tools have and we lack fails by name.

import type { Runtime } from "./contract.ts";

let latestRefusal: Error | undefined;

export function refuse(runtime: Runtime, feature: string): never {
  latestRefusal = runtime.unsupported(feature);
  throw latestRefusal;
}

/**
 * A test that expects an error must not pass because of something that we lack. Call this as a test starts, and
 * its result as the test ends: that adds to `errors` a refusal that the test caught.
 */
export function watchRefusals(): (errors: unknown[]) => void {
  const earlier = latestRefusal;
  return (errors) => {
    if (latestRefusal !== earlier && !errors.includes(latestRefusal)) errors.push(latestRefusal);
  };
}

/** A function for each of `names`, which throws. The feature is the name with `prefix` before it. */
export function missing(runtime: Runtime, prefix: string, names: readonly string[]): Record<string, () => never> {
  return Object.fromEntries(names.map((name) => [name, () => refuse(runtime, prefix + name)]));
}

/** The real tools compile ES modules into objects that can be changed. Ours stay modules. */
export function sparingModules<Spy extends (object: any, ...rest: any[]) => unknown>(runtime: Runtime, name: string, spy: Spy) {
  return (...args: Parameters<Spy>) => {
    const [object, ...rest] = args;
    const isModule = object?.[Symbol.toStringTag] === "Module" && !Object.isExtensible(object);
    return isModule ? refuse(runtime, `${name} with the exports of an ES module`) : spy(object, ...rest);
  };
}
