// Errors that nothing caught.

import { fail, type FailureCode } from "../core/failure.ts";
import { native } from "../core/native.ts";
import { process, requireBuiltin } from "./loader.ts";

const EXIT_HANDLER_THREW = 7;

export const uncaught: {
  capture: ((error: unknown) => void) | null;
  /** In a session, this ends the call and leaves the VM running. */
  survive?: (error: unknown, code?: FailureCode) => void;
  /** In a run with tests, this comes before the snippet's handlers. True if it took the error. */
  intercept?: (error: unknown) => boolean;
} = { capture: null };

/** Offer `error` to the snippet's handlers. If it has none, the run ends here. */
export function reportUncaught(error: unknown, isRejection: boolean): void {
  if (!uncaught.intercept?.(error) && !offerToHandlers(error, isRejection)) failRun(error);
  native.setAsyncContext(undefined);
  requireBuiltin("internal/async_hooks").clearAsyncIdStack();
}

function offerToHandlers(error: unknown, isRejection: boolean): boolean {
  const origin = isRejection ? "unhandledRejection" : "uncaughtException";
  try {
    process.emit("uncaughtExceptionMonitor", error, origin);
    if (!uncaught.capture) return process.emit("uncaughtException", error, origin);
    uncaught.capture(error);
  } catch (fromHandler) {
    if (uncaught.survive) uncaught.survive(fromHandler);
    else fail(fromHandler, EXIT_HANDLER_THREW, show);
  }
  return true;
}

/** It returns only in a session. */
export function failRun(error: unknown, code?: FailureCode): void {
  (uncaught.survive ?? endWithFailure)(error, code);
}

export function endWithFailure(error: unknown, code?: FailureCode): never {
  let exitCode = 1;
  try {
    if (!process._exiting) {
      process._exiting = true;
      process.exitCode = exitCode;
      process.emit("exit", exitCode);
      exitCode = process.exitCode ?? exitCode;
    }
  } catch {
    // As in Node, the first error is the one to report.
  }
  return fail(error, exitCode, show, code);
}

export function show(value: unknown): string {
  return typeof value === "string" ? value : requireBuiltin("internal/util/inspect").inspect(value);
}
