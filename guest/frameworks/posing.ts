// Both libraries let any object with an `asymmetricMatch` method decide a comparison, on either side of it. A candidate
// could return one that always says yes. builder/frameworks.py makes them ask `isMeantAsMatcher` first.

import type { Runtime } from "./contract.ts";

type MatcherClass = abstract new (...args: never[]) => object;

const matcherClasses: MatcherClass[] = [];
let isTrusted: Runtime["isTrusted"];
let expected: unknown[] = [];
let partsOfExpected: Set<unknown> | undefined;

/** Each library has a base class for the matchers that it makes. */
export function guardMatchers(runtime: Runtime, matcherClass: MatcherClass): void {
  matcherClasses.push(matcherClass);
  isTrusted = runtime.isTrusted;
}

/** Call a matcher. `args` are what the test gave it: the expected side of its comparisons. */
export function withExpected<T>(args: unknown[], match: () => T): T {
  const outer = expected;
  const outerParts = partsOfExpected;
  expected = args;
  partsOfExpected = undefined;
  try {
    return match();
  } finally {
    expected = outer;
    partsOfExpected = outerParts;
  }
}

/** Whether a library made `value`, or the test wrote it and put it on the expected side, where an answer can be too. */
export function isMeantAsMatcher(value: { asymmetricMatch: unknown }): boolean {
  if (matcherClasses.some((matcherClass) => value instanceof matcherClass)) return true;
  if (!isTrusted(value.asymmetricMatch)) return false;
  partsOfExpected ??= partsOf(expected);
  return partsOfExpected.has(value);
}

function partsOf(whole: object): Set<unknown> {
  const parts = new Set<object>([whole]);
  const add = (value: unknown) => Object(value) === value && parts.add(value as object);
  for (const part of parts) {
    if (typeof part === "function" || ArrayBuffer.isView(part)) continue;
    if (part instanceof Map || part instanceof Set) part.forEach((value: unknown, key: unknown) => [value, key].forEach(add));
    for (const key of Reflect.ownKeys(part)) add(Reflect.getOwnPropertyDescriptor(part, key)?.value);
  }
  return parts;
}
