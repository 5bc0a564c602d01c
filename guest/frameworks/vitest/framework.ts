import { chai } from "@vitest/expect";
import type { Clock } from "../clock.ts";
import type { Framework, Runtime } from "../contract.ts";
import { missing, refuse } from "../missing.ts";
import { Collector } from "./collector.ts";
import { declarers } from "./declare.ts";
import { createMetaEnv, VARIABLES } from "./env.ts";
import { expectMaker } from "./expect.ts";
import { VitestRunner } from "./runner.ts";
import { currentTask, type Handler } from "./task.ts";
import { createVi } from "./vi.ts";

const MISSING_GLOBALS = ["aroundAll", "aroundEach", "assertType", "expectTypeOf"];
const MISSING_EXPORTS = ["EvaluatedModules", "Snapshots", "TestRunner", "bench", "createExpect", "inject", "recordArtifact", "should"];

export function createVitest(runtime: Runtime, clock: Clock): Framework {
  const collector = new Collector();
  const { vi, waitFor } = createVi(runtime, clock, collector.timeouts);
  const { expect, expectFor } = expectMaker(runtime, waitFor);
  const runner = new VitestRunner(runtime, collector, expect, expectFor);
  const globals = {
    ...missing(runtime, "Vitest's ", MISSING_GLOBALS),
    ...declarers(runtime, collector),
    onTestFailed: (handler: Handler, timeoutMs?: number) => currentTask("onTestFailed").context.onTestFailed(handler, timeoutMs),
    onTestFinished: (handler: Handler, timeoutMs?: number) => currentTask("onTestFinished").context.onTestFinished(handler, timeoutMs),
    assert: expect.assert,
    // `should` would give every object, a candidate's too, a way to chai.
    chai: { ...chai, assert: expect.assert, should: () => refuse(runtime, "chai.should"), Should: () => refuse(runtime, "chai.should") },
    expect,
    vi,
    vitest: vi,
  };
  return {
    globals,
    modules: { vitest: { ...globals, ...missing(runtime, "Vitest's ", MISSING_EXPORTS) } },
    variables: VARIABLES,
    importMeta: () => ({ env: createMetaEnv(runtime) }),
    hasTests: () => collector.file.children.length > 0,
    run: (pattern) => runner.run(pattern),
    takeUncaught: (error) => runner.takeUncaught(error),
  };
}
