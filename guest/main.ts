// The guest runtime. All of this runs once, at build time; a run starts from the memory that it leaves.

import "./core/decorators.ts";
import "./core/json-errors.ts";
import "./core/legacy-dates.ts";
import "./node/one-realm.ts";
import "./node/line-splitting.ts";
import "./node/process.ts";
import "./node/console.ts";
import "./node/fs/index.ts";
import "./intl/index.ts";
import "./node/process-system.ts";
import { createChecker } from "./analysis/check.ts";
import { native } from "./core/native.ts";
import { sealLibrary } from "./node/loader.ts";
import { precompile } from "./node/modules/precompile.ts";
import { run, runner } from "./node/run.ts";
import { openPipeline } from "./records/pipeline.ts";
import { installWebGlobals } from "./web/globals.ts";
import { installPlatformGlobals } from "./web/platform.ts";

installWebGlobals();
installPlatformGlobals();
sealLibrary();
runner.openPipeline = openPipeline;
native.hooks.run = run;
native.hooks.precompile = precompile;
native.hooks.check = createChecker();
