/* What the edits in this folder make QuickJS call. */

struct JSObject;
struct JSParseState;

static bool allows_top_level_return(struct JSParseState *parser);
static bool keeps_completion_value(struct JSParseState *parser);
static JSValue with_async_context(JSContext *ctx, JSValueConst handler);
static size_t next_gc_threshold(JSRuntime *runtime);
static void remember_prototype(JSContext *ctx, struct JSObject *object);
INLINE bool lacks_stack(JSRuntime *runtime, size_t wanted_bytes);
INLINE bool throw_if_too_deep(JSContext *ctx);
static void release_in_turn(JSRuntime *runtime, JSValue value);
