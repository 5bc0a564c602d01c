/* `RegExp.$1` and its kin. A match records only offsets; the text is cut when it is asked for. */

enum { LAST_GROUP = 10, LEFT_CONTEXT, RIGHT_CONTEXT, WHOLE_INPUT };

static struct {
    JSString *input;
    int bounds[LAST_GROUP + 1][2];
} last_match;

/* Node's library must leave the snippet's last match alone. */
static bool is_called_by_library(JSRuntime *runtime)
{
    for (JSStackFrame *call = runtime->current_stack_frame; call; call = call->prev_frame) {
        JSFunctionBytecode *function = JS_GetFunctionBytecode(call->cur_func);
        if (!function)
            continue;
        JSString *file = __JS_AtomIsTaggedInt(function->filename) ? NULL : runtime->atom_array[function->filename];
        return file && file->len > 5 && !file->is_wide_char && !memcmp(str8(file), "node:", 5);
    }
    return true;
}

static void record_match(JSContext *ctx, JSString *input, uint8_t **captures, int count)
{
    if (is_called_by_library(ctx->rt))
        return;
    js_dup(JS_MKPTR(JS_TAG_STRING, input));
    if (last_match.input)
        JS_FreeValue(ctx, JS_MKPTR(JS_TAG_STRING, last_match.input));
    last_match.input = input;
    uint8_t *start = str8(input);
    for (int slot = 0; slot <= LAST_GROUP; slot++) {
        int group = slot < LAST_GROUP ? slot : count > 1 ? count - 1 : count;
        bool is_set = group < count && captures[2 * group] && captures[2 * group + 1];
        for (int end = 0; end < 2; end++)
            last_match.bounds[slot][end] = is_set ? (captures[2 * group + end] - start) >> input->is_wide_char : 0;
    }
}

static JSValue get_last_match(JSContext *ctx, JSValueConst self, int part)
{
    JSString *input = last_match.input;
    if (!input)
        return js_empty_string(ctx->rt);
    if (part <= LAST_GROUP)
        return js_sub_string(ctx, input, last_match.bounds[part][0], last_match.bounds[part][1]);
    return js_sub_string(ctx, input, part == RIGHT_CONTEXT ? last_match.bounds[0][1] : 0,
                         part == LEFT_CONTEXT ? last_match.bounds[0][0] : input->len);
}

static JSValue ignore_write(JSContext *ctx, JSValueConst self, JSValueConst value, int part) { return JS_UNDEFINED; }

#define PART(name, part) JS_CGETSET_MAGIC_DEF(name, get_last_match, ignore_write, part)
static const JSCFunctionListEntry last_match_properties[] = {
    PART("input", WHOLE_INPUT), PART("$_", WHOLE_INPUT), PART("lastMatch", 0), PART("$&", 0),
    PART("lastParen", LAST_GROUP), PART("$+", LAST_GROUP), PART("leftContext", LEFT_CONTEXT),
    PART("$`", LEFT_CONTEXT), PART("rightContext", RIGHT_CONTEXT), PART("$'", RIGHT_CONTEXT),
    PART("$1", 1), PART("$2", 2), PART("$3", 3), PART("$4", 4), PART("$5", 5),
    PART("$6", 6), PART("$7", 7), PART("$8", 8), PART("$9", 9),
};

static void install_last_match(JSContext *ctx)
{
    JS_SetPropertyFunctionList(ctx, ctx->regexp_ctor, last_match_properties, countof(last_match_properties));
}
