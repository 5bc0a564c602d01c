/* QuickJS, and the parts of our glue that need its private structures, as one unit.

   builder/engine_edits.py makes QuickJS call the functions declared here. */

#include "internals.h"

#include "guest.h"
#include "heap.h"
#include "fast/shortcuts.h"

struct JSArena;
struct JSObject;
struct JSONParseRecord;
struct JSParseState;
struct JSString;
struct StringBuffer;
struct array_sort_context;

#define MOST_ARGUMENTS 125000 /* about what fits on Node's stack */
#define DEEPEST_PLAIN_JSON 100

typedef struct {
    int line, column;
} Site;

/* The Latin-1 characters that a match can begin with. It may begin with any other. */
typedef struct {
    bool is_known;
    uint32_t bits[8];
} Starts;

static Site token_site(struct JSParseState *parser);
static void emit_site(struct JSParseState *parser, Site site);
static void build_backtrace(JSContext *ctx, JSValueConst error, JSValueConst hidden_from, const char *file,
                            int line, int column, int flags);
static bool allows_top_level_return(struct JSParseState *parser);
static bool keeps_completion_value(struct JSParseState *parser);
static JSValue with_async_context(JSContext *ctx, JSValueConst handler);
static void release_kept_targets(JSContext *ctx);
static void keep_during_job(JSContext *ctx, JSValueConst target);
static void keep_until_collection(JSContext *ctx, JSValueConst value);
static void remember_prototype(JSContext *ctx, struct JSObject *object);
static size_t next_gc_threshold(JSRuntime *runtime);
static bool is_only_open_arena(struct JSArena *arena);
static void sort_slots(void *array, int total, struct array_sort_context *order);
static void record_match(JSContext *ctx, struct JSString *input, uint8_t **captures, int count);
static JSValue number_in_radix(JSContext *ctx, double number, int radix);
static void reserve_stack(JSContext *ctx, JSValueConst error);

static int write_number(char *out, double number);
static bool parse_plain_json(JSContext *ctx, JSValueConst source, JSValue *result);
static JSValue stringify_json(JSContext *ctx, JSValueConst value, JSValueConst replacer, JSValueConst space);
static int string_indexof_char(struct JSString *string, int unit, int from);
static Starts starts_of_splitter(JSContext *ctx, JSValueConst constructor, JSValueConst splitter);
static uint32_t next_start(const Starts *starts, struct JSString *text, uint32_t at);
static int first_start(const uint8_t *bytecode, struct JSString *text, int from);

static bool is_append(JSValueConst object, JSValueConst key, int flags);
static int convert_ascii_case(struct StringBuffer *buffer, struct JSString *text, bool to_lower);
static uint32_t spread_hash(uint32_t hash);
static inline bool is_same_key(JSContext *ctx, JSValueConst a, JSValueConst b);

static bool is_nullish(JSValueConst value);
static const char *show(JSContext *ctx, JSValueConst value);
static const char *show_key(JSContext *ctx, JSAtom key);
static const char *show_type(JSContext *ctx, JSValueConst value);
static JSValue v8_message(JSContext *ctx, const char *message);
static JSValue parse_json(JSContext *ctx, const char *bytes, size_t length, struct JSONParseRecord *record);
static JSValue to_destructured(JSContext *ctx, JSValueConst value);
static JSValue throw_not_callable(JSContext *ctx, JSValueConst value, const char *kind);
static JSValue throw_not_iterable(JSContext *ctx, JSValueConst value);
static JSValue throw_bad_callback(JSContext *ctx, JSValueConst value);
static JSValue throw_bad_view(JSContext *ctx, JSValueConst *argv, int size_log2);
static void throw_bad_pattern(JSContext *ctx, JSValueConst pattern, JSValueConst flags, const char *reason);
static void throw_circular_json(JSContext *ctx, JSValueConst ancestors, JSValueConst repeated);
static int refuse_write(JSContext *ctx, int flags, JSValueConst object, JSAtom key);
static int refuse_getter_only(JSContext *ctx, int flags, JSValueConst object, JSAtom key, JSValue value);
static void word_rejections(JSContext *ctx, JSValueConst error);

#include "quickjs.c"

#define NATIVE(name) static JSValue name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
#define INSTALL(list) JS_SetPropertyFunctionList(ctx, native, list, countof(list))

#include "fast/builtins.c"
#include "hooks/compile.c"
#include "hooks/jobs.c"
#include "v8_compat/last_match.c"
#include "v8_compat/math.c"
#include "hooks/memory.c"
#include "hooks/modules.c"
#include "v8_compat/radix.c"
#include "hooks/reflect.c"
#include "fast/search.c"
#include "hooks/session.c"
#include "fast/shortcuts.c"
#include "v8_compat/sort.c"
#include "v8_compat/weak.c"

/* Each of these builds on those before it. */
#include "fast/decimal.c"
#include "fast/json_parse.c"
#include "fast/json_stringify.c"
#include "v8_compat/show.c"
#include "v8_compat/stack.c"
#include "v8_compat/expressions.c"
#include "v8_compat/messages.c"

void install_internals(JSContext *ctx, JSValueConst native)
{
    INSTALL(compile_functions);
    INSTALL(memory_functions);
    INSTALL(reflect_functions);
    INSTALL(session_functions);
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
