// The ops of secure_exec_cli/advice/check/analysis.py. An offset counts UTF-16 units of the code.

import { native } from "../core/native.ts";

interface Ops {
  "check.entry"(): [path: string, format: string, isTestFile: boolean];
  /** The position is the engine's own. */
  "check.syntax_error"(message: string, line: number, byteColumn: number): void;
  "check.importable"(path: string): void;
  "check.finding"(offset: number, code: string, message: string): void;
  /** Null is what only a run can tell. A URL or a Request that is only constructed is not sent. */
  "check.request"(offset: number, url: string | null, method: string | null, isSent: boolean): void;
}

export const tell = native.call as <Name extends keyof Ops>(
  name: Name,
  ...args: Parameters<Ops[Name]>
) => ReturnType<Ops[Name]>;
