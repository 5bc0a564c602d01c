// `error.stack` and call sites, as V8 has them, with positions in the source as written.

import { defineProperty, describeError, hasOwn, startsWith } from "./intrinsics.ts";
import { native } from "./native.ts";
import { call } from "./ops.ts";

/** As engine/v8_compat/stack.c records it. A built-in function has no file. */
export type Frame = [name: string, file: string | null, line: number, byteColumn: number, isConstructor: boolean, typeName?: string | null];

type Formatted = Frame[] & { text?: unknown };
type Formatter = (error: Error, callSites: CallSite[]) => unknown;

const { framesKey } = native;
let format: Formatter = (error, callSites) => [describeError(error), ...callSites].join("\n    at ");

export function setStackFormatter(formatter: Formatter): void {
  format = formatter;
}

export function framesOf(error: object): Frame[] {
  return (error as Record<symbol, Frame[] | undefined>)[framesKey] ?? [];
}

export function callSitesOf(error: object): CallSite[] {
  const frames = framesOf(error);
  const callSites: CallSite[] = [];
  for (let i = 0; i < frames.length; i++) {
    if (!isOurs(frames[i])) callSites[callSites.length] = new CallSite(frames[i]);
  }
  return callSites;
}

function isOurs({ 0: name, 1: file }: Frame): boolean {
  return file === null ? name === "" || name in native : file === "node:internal/secure-exec";
}

export class CallSite {
  readonly #frame: Frame;
  #position: [number, number] | undefined;

  constructor(frame: Frame) {
    this.#frame = frame;
  }

  getFunctionName(): string | null {
    return this.#frame[0] || null;
  }
  getFileName(): string | null {
    return this.#frame[1];
  }
  getScriptNameOrSourceURL(): string | null {
    return this.#frame[1];
  }
  getLineNumber(): number | null {
    return this.#locate()?.[0] ?? null;
  }
  getColumnNumber(): number | null {
    return this.#locate()?.[1] ?? null;
  }
  isConstructor(): boolean {
    return this.#frame[4];
  }
  isNative(): boolean {
    return this.#frame[1] === null;
  }
  isEval(): boolean {
    return this.#frame[1] === "<input>";
  }
  isToplevel(): boolean {
    return !this.#frame[5];
  }
  isAsync(): boolean {
    return false;
  }
  isPromiseAll(): boolean {
    return false;
  }
  getThis(): undefined {}
  getFunction(): undefined {}
  getEvalOrigin(): undefined {}
  getTypeName(): string | null {
    return this.#frame[5] ?? null;
  }
  getMethodName(): string | null {
    return this.isToplevel() ? null : this.getFunctionName();
  }
  getPromiseIndex(): null {
    return null;
  }

  toString(): string {
    const { 0: name, 1: file, 4: isConstructor, 5: typeName } = this.#frame;
    const position = this.#locate();
    const place = position ? `${file}:${position[0]}:${position[1]}` : "<anonymous>";
    const isAccessor = startsWith(name, "get ") || startsWith(name, "set ");
    if (name && typeName && !isAccessor) return `${typeName}.${name} (${place})`;
    return name || isConstructor ? `${isConstructor ? "new " : ""}${name || "<anonymous>"} (${place})` : place;
  }

  #locate(): [number, number] | undefined {
    const { 1: file, 2: line, 3: column } = this.#frame;
    if (file === null) return undefined;
    return (this.#position ??= startsWith(file, "node:") ? [line, column] : call("program.locate", file, line, column));
  }
}

const accessors = {
  // The text is kept on the frames, which `Error.captureStackTrace` replaces and `Object.freeze` does not reach.
  get(this: object): unknown {
    const frames: Formatted = framesOf(this);
    if (!hasOwn(frames, "text")) {
      frames.text = undefined; // the formatter may read `stack` itself
      frames.text = format(this as Error, callSitesOf(this));
    }
    return frames.text;
  },
  set(this: object, stack: unknown): void {
    if (hasOwn(this, framesKey)) (framesOf(this) as Formatted).text = stack;
    else defineProperty(this, "stack", { value: stack, writable: true, configurable: true });
  },
};

native.hooks.getStack = accessors.get;
native.hooks.setStack = accessors.set;
delete Error.prototype.stack;
