#pragma once

#include "quickjs.h"

/* Add the functions that need QuickJS's private structures to `native`. */
void install_internals(JSContext *ctx, JSValueConst native);

/* Make every object immortal, so that the garbage collector never writes to the snapshot's pages. */
void freeze_objects(JSContext *ctx);

/* Give a copy of the snapshot what must differ between runs. */
void prepare_run(JSContext *ctx, uint64_t random_seed, uint64_t memory_limit);

/* After a trap, tell the host of each call that was under way, the innermost first. */
void report_calls(JSContext *ctx);
