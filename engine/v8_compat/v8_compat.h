/* What the edits in this folder make QuickJS call. */

struct JSONParseRecord;
struct JSParseState;
struct JSString;
struct array_sort_context;

#define MOST_ARGUMENTS 125000 /* about what fits on Node's stack */

typedef struct {
    int line, column;
} Site;

static void start_line(struct JSParseState *parser, const uint8_t *start);
static bool count_separator(struct JSParseState *parser, uint32_t character, const uint8_t *after);
static Site token_site(struct JSParseState *parser);
static void emit_site(struct JSParseState *parser, Site site);
static void reserve_stack(JSContext *ctx, JSValueConst error);
static void release_kept_targets(JSContext *ctx);
static void keep_during_job(JSContext *ctx, JSValueConst target);
static void keep_until_collection(JSContext *ctx, JSValueConst value);
static void sort_slots(void *array, int total, struct array_sort_context *order);
static void record_match(JSContext *ctx, struct JSString *input, uint8_t **captures, int count);
static JSValue number_in_radix(JSContext *ctx, double number, int radix);

static JSValueConst data_property(JSValueConst object, JSAtom key);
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
static void word_suppression(JSContext *ctx, JSValueConst error);
