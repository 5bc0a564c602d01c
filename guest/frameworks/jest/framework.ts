import type { Clock } from "../clock.ts";
import type { Framework, Runtime } from "../contract.ts";
import { declarers } from "./declare.ts";
import { createExpect } from "./expect.ts";
import { createJestObject } from "./jest-object.ts";
import { JestRunner } from "./runner.ts";

export function createJest(runtime: Runtime, clock: Clock): Framework {
  const runner = new JestRunner(runtime);
  const api = {
    ...declarers(runner),
    expect: createExpect(runtime),
    jest: createJestObject(runtime, clock, runner.settings),
  };
  return {
    globals: { ...api },
    modules: { "@jest/globals": api },
    variables: { JEST_WORKER_ID: "1" },
    hasTests: () => runner.file.children.length > 0,
    run: (pattern) => runner.run(pattern),
    takeUncaught: (error) => runner.takeUncaught(error),
  };
}
