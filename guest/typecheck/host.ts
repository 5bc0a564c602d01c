// The ops of secure_exec_cli/advice/check/types.py.
// Nothing here comes from the main guest, whose edits would rebuild this one.

export interface Request {
  path: string;
  language: "ts" | "tsx" | "js" | "jsx";
  /** Where a bare name is looked for when no folder above its importer has it. */
  packageFolders: string[];
  /** For a test file, the framework that it gets if it imports none. */
  framework: "jest" | "vitest" | null;
  /** As a tsconfig.json would have them. */
  compilerOptions: Record<string, string | boolean>;
}

export type Position = [line: number, column: number];

interface Ops {
  "types.request"(): Request;
  "types.source"(): string;
  "types.declarations"(): string;
  "types.aliases"(specifier: string, importer: string): string[];
  "types.granted"(specifier: string, importer: string): [bare: string, importer: string] | null;
  "types.find"(path: string): string | null;
  "types.read"(path: string): string | null;
  "types.installed"(packageFolder: string): string[];
  "types.join"(folder: string, path: string): string;
  "types.report"(isInSource: boolean, code: number, message: string, start: Position, end: Position): void;
  "types.too_deep"(): void;
}

declare const __native: {
  call<Name extends keyof Ops>(name: Name, ...args: Parameters<Ops[Name]>): ReturnType<Ops[Name]>;
  hooks: Record<string, (...args: any[]) => unknown>;
};

export const { call, hooks } = __native;

hooks.createOpError = ({ message }) => new Error(message);
hooks.explainBadJson = hooks.getStack = hooks.setStack = () => undefined;
