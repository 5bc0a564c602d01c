// Vitest keeps the difference between two values apart from an error's message, and its reporter prints both.

import { printDiffOrStringify } from "@vitest/utils/diff";

interface Failure extends Error {
  actual?: unknown;
  expected?: unknown;
  showDiff?: boolean;
}

const places = new WeakMap<object, Error>();
const explained = new WeakSet<object>();

/** A matcher that fails later has no test on its stack. `place` is an error that was made when the test called it. */
export function placeAt(place: Error, error: unknown): void {
  if (error instanceof Error) places.set(error, place);
}

/** `error` as it is reported: at its place in the test, and with the difference after its message. */
export function explain(error: unknown): unknown {
  try {
    if (!(error instanceof Error) || explained.has(error)) return error;
    explained.add(error);
    const difference = differenceOf(error);
    if (difference) error.message += `\n\n${difference}`;
    const place = places.get(error);
    return place ? Object.assign(place, { name: error.name, message: error.message, cause: error.cause }) : error;
  } catch {
    return error; // it may be frozen, or have getters that throw
  }
}

function differenceOf({ actual, expected, showDiff }: Failure): string | undefined {
  return (showDiff ?? (actual !== undefined && expected !== undefined)) ? printDiffOrStringify(actual, expected) : undefined;
}
