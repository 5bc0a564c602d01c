// Ending a run with an error.

import type { Ops } from "../generated/ops.ts";
import { isError, sliceText, toText } from "./intrinsics.ts";
import { native } from "./native.ts";
import { call } from "./ops.ts";
import { framesOf } from "./stack.ts";

export type FailureCode = Parameters<Ops["process.fail"]>[1];
export type Thrown = Parameters<Ops["process.fail"]>[2][number];

// The report crosses as at most 1 MiB of JSON, where a character may take six bytes.
const LONGEST_MESSAGE = 65536;
const LONGEST_CAUSE = 4096;
const LONGEST_NAME = 200;
const MOST_CAUSES = 5;
const MOST_FRAMES = 30;

const syntaxKey = native.privateSymbol("syntax");

/** What follows the message of the error that ends the run. The error itself may be frozen, or not an object. */
export const failureContext = { suffix: "" };

/** Note that `error` comes from parsing or linking a file. As in Node, it gets no `code`. */
export function markSyntaxError(error: any): unknown {
  error[syntaxKey] = true;
  return error;
}

/** `show` describes a thrown value that is not an error. Without `code`, the error's own decides. */
export function fail(error: unknown, exitCode: number, show: (value: unknown) => string, code?: FailureCode): never {
  const chain = chainOf(error, show);
  chain[0].message += failureContext.suffix;
  return call("process.fail", exitCode, code ?? codeOf(error), chain);
}

/** As `fail`, for a call of a session, whose VM must go on. */
export function reportFailure(error: unknown, show: (value: unknown) => string, code?: FailureCode): void {
  call("session.fail", code ?? codeOf(error), chainOf(error, show));
}

export function chainOf(error: unknown, show: (value: unknown) => string): Thrown[] {
  const chain = [describe(error, LONGEST_MESSAGE, show)];
  for (let cause = causeOf(error); cause !== undefined && chain.length <= MOST_CAUSES; cause = causeOf(cause)) {
    chain[chain.length] = describe(cause, LONGEST_CAUSE, show);
  }
  return chain;
}

function codeOf(error: unknown): FailureCode {
  const code = read(error, syntaxKey) ? "ERR_SYNTAX" : read(error, "code");
  return code === "ERR_ACCESS_DENIED" || code === "ERR_UNSUPPORTED" || code === "ERR_SYNTAX" ? code : "ERR_UNCAUGHT";
}

function causeOf(error: unknown): unknown {
  return read(error, "cause") ?? read(read(error, "errors"), 0);
}

function describe(error: unknown, longest: number, show: (value: unknown) => string): Thrown {
  const frames: Thrown["frames"] = [];
  const recorded = typeof error === "object" && error !== null ? (attempt(() => framesOf(error)) ?? []) : [];
  for (let i = 0; i < recorded.length && frames.length < MOST_FRAMES; i++) {
    const { 0: name, 1: file, 2: line, 3: column, 4: isConstructor } = recorded[i];
    if (file === null) continue;
    frames[frames.length] = [shorten(isConstructor ? `new ${name}` : name, LONGEST_NAME), file, line, column];
  }
  const isErrorLike = isError(error) || (typeof read(error, "message") === "string" && recorded.length > 0);
  const name = isErrorLike ? attempt(() => toText(read(error, "name"))) : undefined;
  const message = attempt(() => (isErrorLike ? toText(read(error, "message")) : show(error)));
  return {
    name: shorten(name ?? "Error", LONGEST_NAME),
    message: shorten(message ?? "The thrown value cannot be shown", longest),
    frames,
  };
}

function shorten(text: string, longest: number): string {
  return text.length > longest ? `${sliceText(text, 0, longest)}… (${text.length - longest} more characters)` : text;
}

function read(value: any, key: PropertyKey): unknown {
  return attempt(() => value?.[key]);
}

/** A getter or a proxy of the snippet's may throw, and the report must still be made. */
function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
