// Vitest keeps the difference between two values apart from an error's message, and its reporter prints both.

import { printDiffOrStringify } from "@vitest/utils/diff";

interface Failure extends Error {
  actual?: unknown;
  expected?: unknown;
  showDiff?: boolean;
  /** A failure of `expect.soft` has it already, and is a plain object. */
  diff?: string;
}

/** `error`, or one like it whose message ends with the difference. */
export function explain(error: unknown): unknown {
  try {
    const { name, message, stack = "" } = error as Failure;
    const difference = differenceOf(error as Failure);
    if (typeof message !== "string" || (!difference && error instanceof Error)) return error;
    const whole = difference ? `${message}\n\n${difference}` : message;
    return Object.assign(new Error(whole), { name, stack: stack.replace(message, () => whole) });
  } catch {
    return error; // anything can be thrown, and reading it can throw too
  }
}

function differenceOf({ actual, expected, showDiff, diff }: Failure): string | undefined {
  if (typeof diff === "string") return diff;
  return (showDiff ?? (actual !== undefined && expected !== undefined)) ? printDiffOrStringify(actual, expected) : undefined;
}
