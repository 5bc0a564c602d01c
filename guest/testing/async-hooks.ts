// Node's timers and running tests are its async resources. A candidate that got hold of a test could mark it as passed.

import { unsupported } from "../core/errors.ts";
import { apply } from "../core/intrinsics.ts";
import { requireBuiltin } from "../node/loader.ts";
import "./node-test.ts"; // it takes the real functions as it loads
import { suite } from "./record.ts";

const asyncHooks = requireBuiltin("async_hooks");

for (const name of ["createHook", "executionAsyncResource"]) {
  const original = asyncHooks[name];
  asyncHooks[name] = (...args: unknown[]) => {
    if (suite.hasCandidate) throw unsupported(`async_hooks.${name}, in a job with tests,`);
    return apply(original, undefined, args);
  };
}
