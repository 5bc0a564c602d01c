// The tests' own `node:assert`: Node's, with every outcome noted.

import { apply, defineProperty, onSettled } from "../core/intrinsics.ts";
import type { Callable } from "../core/native.ts";
import { requireBuiltin } from "../node/loader.ts";
import { noteFailed, notePassed } from "./record.ts";

const shared = requireBuiltin("assert");
const { innerOk } = requireBuiltin("internal/assert/utils");

export const assert = copyOf(shared);
export const strictAssert = (assert.strict = copyOf(shared.strict));
strictAssert.strict = strictAssert;

// Node loads these when an assertion first needs them.
for (const id of ["util/comparisons", "assert/myers_diff", "deps/acorn/acorn/dist/acorn"]) requireBuiltin(`internal/${id}`);

function copyOf(original: Record<string, any>): Callable & Record<string, any> {
  // It quotes the line that called it, which it finds by this function's place on the stack.
  const ok: Callable & Record<string, any> = noting("ok", (...args) => innerOk(ok, args.length, ...args));
  for (const [name, member] of Object.entries(original)) {
    const isClass = /^[A-Z]/.test(name);
    const wrap = name === "rejects" || name === "doesNotReject" ? notingLater : noting;
    ok[name] = name === "ok" ? ok : isClass ? member : wrap(name, member);
  }
  return ok;
}

function noting(name: string, check: Callable): Callable {
  function assertion(...args: unknown[]): void {
    try {
      apply(check, undefined, args);
    } catch (error) {
      rethrow(error);
    }
    notePassed();
  }
  return defineProperty(assertion, "name", { value: name });
}

function notingLater(name: string, check: Callable): Callable {
  const assertion = (...args: unknown[]) => onSettled(apply(check, undefined, args), notePassed, rethrow);
  return defineProperty(assertion, "name", { value: name });
}

function rethrow(error: unknown): never {
  noteFailed(error);
  throw error;
}
