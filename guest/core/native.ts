// The functions of our C glue. The snippet cannot reach them, but the host assumes that it can.

import type { NativeBytes } from "./native-bytes.ts";

/** Keep in step with engine/hooks/compile.c. */
export const CompileFlags = { mayReturn: 1, keepsCompletion: 2, sloppy: 4, showsVariables: 8, mayAwait: 16 } as const;

/** Whose code it is. Node's library and our own belong to neither. Keep in step with the same file. */
export const Side = { candidate: 0, tests: 1, framework: 2, neither: 3 } as const;

export type Callable = (...args: any[]) => any;

/** What a module imports from one specifier. A name of null stands for all of them. */
export type ModuleRequest = [specifier: string, attributes: Record<string, string> | undefined, names: (string | null)[]];

/** A top-level variable of a session. */
export type Variable = [name: string, isConstant: boolean];

/** A value's place in the list, and its bytes. Unless it is over, the next chunk starts with more of it. */
type JsonPiece = [position: number, start: number, end: number, isOver: boolean];

/** What the engine calls in the guest. */
interface Hooks {
  run(): void;
  /** `run` calls it, when a source is to be checked and not run. */
  check(): void;
  /** `run` calls it, when a file is to be compiled for the cache. */
  precompile(): void;
  createOpError(fields: { name: string; message: string }): Error;
  getStack(this: object): unknown;
  setStack(this: object, stack: unknown): void;
  explainBadJson(text: string): string | undefined;
  explainCircularJson(ancestors: object[], repeated: object): string;
  parseLegacyDate(text: string): number;
  trackRejection(promise: Promise<unknown>, reason: unknown, isHandled: boolean): void;
  /** For `import()`: the name of a module that has been linked. */
  resolveImport(specifier: string, importer: string, attributes?: Record<string, string>): string;
  /** Gives the object to change in place of a guarded one. With no key, its prototype is to change. */
  divertChange(object: object, key: PropertyKey | undefined, side: number): object;
  /** The tests have called an async function of their own, or `then`. */
  watchPromise(promise: Promise<unknown>): void;
  /** A promise that the candidate waits for has been rejected. */
  candidateCatches(reason: unknown): void;
}

interface Native extends NativeBytes {
  hooks: Hooks;
  call(op: string, ...args: unknown[]): any;
  /** Milliseconds since the run began. */
  now(): number;
  timeOrigin(): number;
  /** Leave text for stdout where the host will collect it. False if it must be written with an op. */
  postOutput(text: string): boolean;
  memoryUsage(): [liveBytes: number, heldBytes: number];
  /** The root order of two printable ASCII strings. Undefined for anything else. */
  compareAscii(a: unknown, b: unknown, flags: number): number | undefined;

  /** The keys of `sought` that are whole words of `text`, if any are. Each must be ASCII, and 2 to 32 long. */
  findWords(text: string, sought: object): Record<string, true> | undefined;
  /**
   * Cut the next chunk of a sequence of JSON values, which must be valid UTF-8. `state` is 32 bytes that start at zero.
   * It may parse a value, as `parseExactJson` does. It leaves any other undefined, and gives its piece of the chunk.
   */
  splitJson(chunk: Uint8Array, state: Uint8Array): [values: unknown[], lines: number[], JsonPiece[], lineAtEnd: number];
  /** These two give undefined for all but plain data. A plain build lacks them: see engine/fast/records.c. */
  parseExactJson?(utf8: Uint8Array): unknown;
  toExactJsonLine?(value: unknown, indent: number): string | undefined;

  compileFunction(body: string, filename: string, parameters: readonly string[], flags: number): Callable;
  /** As `compileFunction`, but keeps no source text. */
  compileBuiltin(body: string, filename: string, parameters: readonly string[]): Callable;
  /** Returns the module's `import.meta`. */
  defineModule(source: string, name: string, flags: number, inherited?: Variable[]): Record<string, unknown>;
  /** From now on, what is compiled can be written as bytecode, and cannot be run. */
  startPrecompiling(): void;
  writeBytecode(bodyOrModule: Callable | string): Uint8Array;
  /** Gives what `compileFunction` or `defineModule` would have. */
  readBytecode(textAndBytecode: Uint8Array): Callable | Record<string, unknown>;
  /** Make room for the many names of a large import. */
  spreadNames(): void;
  /** `evaluate` runs in the module's turn, and gives the value of each name. */
  defineSyntheticModule(name: string, exportNames: readonly string[], evaluate: () => unknown[]): void;
  refillSyntheticModule(name: string): void;
  moduleRequests(name: string): ModuleRequest[];
  /** Say which module answers each request. */
  bindModule(name: string, dependencies: readonly string[]): void;
  /** Every module that it reaches must have been bound. */
  linkModule(name: string): void;
  /** Link a call of a session, whose variables become the properties of `scope`. Gives those that it declares. */
  linkCall(name: string, scope: object): Variable[];
  /** Put the variables of a closure or a linked module in `scope`, for `linkCall`. */
  shareVariables(owner: Callable | string, scope: object): Variable[];
  /** Free a call's module. Its functions and variables live on. */
  releaseCall(name: string): void;
  moduleHasExport(name: string, exportName: string): boolean;
  moduleState(name: string): [isEvaluating: boolean, hasAwait: boolean];
  /** It must have been linked. */
  evaluateModule(name: string): Promise<void>;
  moduleNamespace(name: string): Record<string, unknown>;
  /** What an evaluated module returned, or its last expression. */
  moduleCompletion(name: string): unknown;

  /** Mark a function, or a module that is not linked yet, and all the functions inside it. */
  markSide(code: Callable | string, side: number): void;
  /** The side of the nearest caller that has one. A framework counts as the tests. */
  callingSide(): number;
  /** Whether `value` is a function that the tests or a framework define. */
  isOfTests(value: unknown): boolean;
  /** Whether the tests' own text called the running function, with nothing in between. */
  isCalledByTests(): boolean;
  /** Whether any caller is the candidate's, and so could catch what is thrown now. */
  isUnderCandidate(): boolean;
  guard(object: object): void;
  /** From now on `divertChange` is asked of each guarded object, but only of the globals that are keys of `globals`. */
  startGuarding(globals: object): void;
  watchPromises(isOn: boolean): void;
  isPromiseHandled(promise: Promise<unknown>): boolean;

  runMicrotasks(): void;
  enqueueMicrotask(job: () => void): void;
  getAsyncContext(): unknown;
  setAsyncContext(context: unknown): void;

  framesKey: symbol;
  /** A key that no reflection can find. */
  privateSymbol(description: string): symbol;
  /** Make an object falsy, and its `typeof` "undefined", like a browser's `document.all`. */
  passForUndefined(object: object): object;
  /** What an instance inherited from before its prototype was set to null. */
  formerPrototype(object: object): object | null;
  classOf(value: unknown): number;
  /** A fast test for the class that `classOf` gave. */
  classTest(classId: number): (value: unknown) => boolean;
  moduleNamespaceClass: number;
  promiseDetails(value: unknown): [state: 0 | 1 | 2, result: unknown] | undefined;
  proxyDetails(value: unknown): [target: object | null, handler: object | null] | undefined;
  previewEntries(collectionOrIterator: object): [entries: unknown[], isKeyValue: boolean];
  namedKeys(object: object, onlyEnumerable: boolean, withSymbols: boolean): (string | symbol)[];
}

declare const __native: Native;
export const native = __native;
