// The part of jest-util that the bundled packages call. The whole reads the environment and patches `fs` as it loads.

export { isThenable as isPromise } from "../waiting.ts";

export class ErrorWithStack extends Error {
  constructor(message: string | undefined, above: (...args: never[]) => unknown) {
    super(message);
    Error.captureStackTrace(this, above);
  }
}

export function pluralize(word: string, count: number): string {
  return `${count} ${word}${count === 1 ? "" : "s"}`;
}

/** The title that the first argument of `test` or `describe` gives. */
export function convertDescriptorToString(title: unknown): string {
  if (typeof title === "function" && title.name) return title.name;
  if (typeof title === "string" || typeof title === "number" || title === undefined) return String(title);
  throw new Error(`Invalid first argument, ${String(title)}. It must be a named class, named function, number, or string.`);
}
