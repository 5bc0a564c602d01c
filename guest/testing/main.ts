// The snapshot that tests run in: the runtime, and the test frameworks. A run with no tests loads none of this.

import "../main.ts";
import { runner } from "../node/run.ts";
import "./async-hooks.ts";
import { guardBuiltIns } from "./built-ins.ts";
import { endSuite } from "./ending.ts";
import { startSuite } from "./run.ts";

guardBuiltIns();
runner.start = startSuite;
runner.beforeFinish = endSuite;
