// Loading Jest's and Vitest's libraries, which the builder bundles from guest/frameworks/.

import { unsupported } from "../core/errors.ts";
import { native, Side } from "../core/native.ts";
import type { CreateFrameworks, Runtime } from "../frameworks/contract.ts";
import { requireBuiltin } from "../node/loader.ts";
import { requirePublic } from "../node/modules/builtins.ts";
import { declare, fail, finish, noteFailed, notePassed, suite } from "./record.ts";

const { setTimeout, clearTimeout } = requireBuiltin("timers");

const runtime: Runtime = {
  global: globalThis,
  now: native.now,
  later(callback, delayMs) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
  unsupported,
  isTrusted: (method) => !suite.hasCandidate || native.isOfTests(method),
  declare,
  finish,
  fail: (error) => fail(error),
  notePassed,
  noteFailed,
};

function load(): CreateFrameworks {
  const parameters = ["module", "exports", "require", "globalThis", "global"];
  const body = native.compileBuiltin(native.call("build.library"), "node:internal/secure-exec", parameters);
  native.markSide(body, Side.framework);
  const module = { exports: {} as any };
  const ownGlobal = Object.create(null, Object.getOwnPropertyDescriptors(globalThis));
  body(module, module.exports, (id: string) => requirePublic(id.replace(/^node:/, "")), ownGlobal, ownGlobal);
  return module.exports.default;
}

export const frameworks = load()(runtime);
