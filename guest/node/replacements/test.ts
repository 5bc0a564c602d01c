// Node's own test runner, without the parts that need child processes, V8 or its module loaders.

import { requireBuiltin, runLibraryFile } from "../loader.ts";
import { refusal } from "../refusal.ts";
import { substitute } from "../substitute.ts";

const FRAME = "require('internal/async_context_frame')";

export default function test() {
  // Node finds the running test through promise hooks, which we lack. The async context follows the same paths.
  substitute("internal/test_runner/test", {
    "super('Test');":
      `const Frame = ${FRAME}, frame = Frame.enabled && new Frame(Test), outer = Frame.exchange(frame); ` +
      "super('Test'); Frame.set(outer); frame.set(Test, this);",
  });
  substitute("internal/test_runner/harness", {
    "testResources.get(executionAsyncId())": `${FRAME}.current()?.get(Test)`,
    // Its report is written when the event loop runs dry, after which a test would go unheard.
    "function lazyBootstrapRoot() {":
      "function lazyBootstrapRoot() { if (globalRoot?.reported) throw Object.assign(" +
      "new Error('A test after the report is not supported by secure-exec'), { code: 'ERR_UNSUPPORTED' });",
    "hook.enable();": "",
    "hook.disable();": "",
    "require('internal/test_runner/coverage')": "{}",
  });
  substitute("internal/test_runner/mock/mock", {
    "require('internal/modules/esm/loader')": "{}",
    "require('internal/modules/cjs/loader')": "{ Module: {} }",
    "require('internal/test_runner/mock/loader')": "{ constants: {} }",
  });
  substitute("test", { "require('internal/test_runner/runner')": "{}" });

  requireBuiltin("internal/test_runner/assert");
  requireBuiltin("internal/test_runner/reporter/spec");
  return refuseUnsupported(runLibraryFile("test"), requireBuiltin);
}

export function refuseUnsupported(exports: any, require: typeof requireBuiltin): any {
  exports.run = refusal("test.run");
  require("internal/test_runner/mock/mock").MockTracker.prototype.module = refusal("mock.module");
  return exports;
}
