/* What the edits in this folder make QuickJS call. */

struct BCReaderState;
struct JSFunctionBytecode;
struct JSFunctionDef;
struct JSJobEntry;
struct JSModuleDef;
struct JSObject;
struct JSParseState;
struct JSStackFrame;

static bool allows_top_level_return(struct JSParseState *parser);
static bool keeps_completion_value(struct JSParseState *parser);
static bool may_repeat_function(struct JSFunctionDef *body, JSAtom name);
static char *keep_source(JSContext *ctx, const char *start, size_t length);
static int read_source_place(struct BCReaderState *reader, struct JSFunctionBytecode *function);
static void index_module(struct JSModuleDef *module);
static void unindex_module(struct JSModuleDef *module);
static JSValue with_async_context(JSContext *ctx, JSValueConst handler);
static size_t next_gc_threshold(JSRuntime *runtime);
static void remember_prototype(JSContext *ctx, struct JSObject *object);
INLINE uint8_t *jump_by(struct JSStackFrame *call, uint8_t *pc, int distance);
static void mark_statement(struct JSParseState *parser);
static void begin_literal(struct JSParseState *parser, Site site);
static void end_literal(struct JSParseState *parser);
static JSValue run_noted_job(struct JSJobEntry *job);
INLINE bool lacks_stack(JSRuntime *runtime, size_t wanted_bytes);
INLINE bool throw_if_too_deep(JSContext *ctx);
static void release_in_turn(JSRuntime *runtime, JSValue value);
static void note_bound(JSContext *ctx, struct JSObject *bound);
static JSValue call_foreign_bound(JSContext *ctx, JSValueConst function, JSValueConst self, int argc, JSValueConst *argv);
static void note_settled(JSContext *ctx, JSValueConst promise);
static void note_waiting(JSContext *ctx, JSValueConst promise, JSValueConst handler);
static void note_then(JSContext *ctx, JSValueConst promise);
static void note_async_call(JSContext *ctx, JSValueConst function, JSValueConst promise);
static JSValue target_of_change(JSContext *ctx, JSValueConst object, JSAtom key);

/* At the start of a function that changes `key` of `object`: put another object in its place, if the guest says so. */
#define DIVERT_CHANGE(object, key, on_error, on_diversion)                                                             \
    if (unlikely(JS_IsObject(object) && JS_VALUE_GET_OBJ(object)->is_guarded)) {                                       \
        JSValue diverted = target_of_change(ctx, object, key);                                                         \
        if (JS_IsException(diverted)) {                                                                                \
            on_error;                                                                                                  \
            return -1;                                                                                                 \
        }                                                                                                              \
        if (JS_VALUE_GET_OBJ(diverted) != JS_VALUE_GET_OBJ(object)) {                                                  \
            object = diverted;                                                                                         \
            on_diversion;                                                                                              \
        }                                                                                                              \
    }
