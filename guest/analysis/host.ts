// The ops of secure_exec_cli/advice/check/analysis.py. An offset counts UTF-16 units of the code.

import { native } from "../core/native.ts";

export interface Span {
  start: number;
  end: number;
}

/** What a finding points at, and the start of the call or import around it, where a comment can silence it too. */
export type Place = [start: number, end: number, around: number];

/** `read` and `write` open the file, `look` and `change` do not, and `ensure` makes a folder unless it is there. */
export type PathUse = "read" | "write" | "read or write" | "look" | "change" | "ensure";

/** Null is what only a run can tell. */
interface Ops {
  "check.entry"(): [path: string, format: string, isTestFile: boolean];
  /** The position is the engine's own. */
  "check.syntax_error"(message: string, line: number, byteColumn: number): void;
  "check.gave_up"(offset: number, reason: string): void;
  "check.finding"(place: Place, code: string, message: string): void;
  "check.importable"(path: string): void;
  "check.failed_import"(place: Place, specifier: string, code: string, message: string): void;
  /** An import whose failure the code catches. */
  "check.optional"(place: Place): void;
  /** Unless `isWhole`, the URL is only its start. */
  "check.request"(place: Place, url: string, isWhole: boolean, method: string | null): void;
  /** The code gets there only if each of the paths in `probed` exists. */
  "check.path"(place: Place, path: string | null, use: PathUse, probed: string[]): void;
  "check.program"(place: Place, name: string | null): void;
}

export const tell = native.call as <Name extends keyof Ops>(
  name: Name,
  ...args: Parameters<Ops[Name]>
) => ReturnType<Ops[Name]>;

export function placeOf({ start, end }: Span, around?: Span): Place {
  return [start, end, around?.start ?? start];
}
