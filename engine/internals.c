/* QuickJS, and the parts of our glue that need its private structures, as one unit.

   The TOML files in the three folders edit QuickJS to call that glue. See docs/internals/engine.md. */

#include "internals.h"

#include "guest.h"
#include "heap.h"
#include "host.h"

#define INLINE __attribute__((always_inline)) static inline

#include "v8_compat/v8_compat.h"
#include "hooks/hooks.h"
#ifdef FAST_PATHS
#include "fast/fast.h"
#endif

#include "quickjs.c"

#define NATIVE(name) static JSValue name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
#define INSTALL(list) JS_SetPropertyFunctionList(ctx, native, list, countof(list))

/* A file may build on those before it. */
#include "hooks/compile.c"
#include "hooks/jobs.c"
#include "hooks/json_sequence.c"
#include "hooks/memory.c"
#include "hooks/modules.c"
#include "hooks/bytecode.c"
#include "hooks/position.c"
#include "hooks/recursion.c"
#include "hooks/reflect.c"
#include "hooks/session.c"
#include "hooks/sides.c"
#include "hooks/words.c"

#ifdef FAST_PATHS
#include "fast/builtins.c"
#include "fast/comparators.c"
#include "fast/decimal.c"
#include "fast/dispatch.c"
#include "fast/json_parse.c"
#include "fast/json_stringify.c"
#include "fast/records.c"
#include "fast/search.c"
#include "fast/replace.c"
#include "fast/shortcuts.c"
#endif

#include "v8_compat/last_match.c"
#include "v8_compat/math.c"
#include "v8_compat/radix.c"
#include "v8_compat/sort.c"
#include "v8_compat/weak.c"
#include "v8_compat/show.c"
#include "v8_compat/lines.c"
#include "v8_compat/stack.c"
#include "v8_compat/expressions.c"
#include "v8_compat/messages.c"

void install_internals(JSContext *ctx, JSValueConst native)
{
    INSTALL(bytecode_functions);
    INSTALL(compile_functions);
    INSTALL(json_sequence_functions);
    INSTALL(memory_functions);
    INSTALL(reflect_functions);
    INSTALL(session_functions);
    INSTALL(side_functions);
    INSTALL(word_functions);
#ifdef FAST_PATHS
    INSTALL(record_functions);
#endif
    install_jobs(ctx, native);
    install_last_match(ctx);
    install_math(ctx);
    install_modules(ctx, native);
    install_stack(ctx, native);
}

void prepare_run(JSContext *ctx, uint64_t random_seed, uint64_t memory_limit)
{
    ctx->random_state = random_seed ? random_seed : 1; /* zero is a fixed point of xorshift */
    pace_collector(ctx->rt, memory_limit);
}
