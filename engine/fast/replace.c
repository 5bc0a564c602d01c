/* `text.replace(/pattern/g, "plain")`, where QuickJS calls nine getters and then keeps an array for every match. */

static bool has_builtin_getter(JSContext *ctx, JSObject *object, JSAtom name, JSCFunction *code, int magic)
{
    JSProperty *property;
    JSShapeProperty *found = find_own_property(&property, object, name);
    JSObject *getter = found && (found->flags & JS_PROP_TMASK) == JS_PROP_GETSET ? property->u.getset.getter : NULL;
    return getter && JS_IsCFunction(ctx, JS_MKPTR(JS_TAG_OBJECT, getter), code, magic);
}

/* Whether no code of the snippet would run, and nothing would throw, in reading its flags and in matching. */
static bool is_untouched_pattern(JSContext *ctx, JSValueConst value)
{
    static struct { const char *name; int mask; JSAtom atom; } flags[] = {
        {"hasIndices", LRE_FLAG_INDICES}, {"global", LRE_FLAG_GLOBAL}, {"ignoreCase", LRE_FLAG_IGNORECASE},
        {"multiline", LRE_FLAG_MULTILINE}, {"dotAll", LRE_FLAG_DOTALL}, {"unicode", LRE_FLAG_UNICODE},
        {"unicodeSets", LRE_FLAG_UNICODE_SETS}, {"sticky", LRE_FLAG_STICKY},
    };
    if (!js_get_regexp(ctx, value, false))
        return false;
    JSShape *shape = JS_VALUE_GET_OBJ(value)->shape;
    JSObject *prototype = JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_REGEXP]);
    if (shape->proto != prototype || shape->prop_count != 1 || !(get_shape_prop(shape)->flags & JS_PROP_WRITABLE))
        return false;
    for (int i = 0; i < countof(flags); i++) {
        if (flags[i].atom == JS_ATOM_NULL)
            flags[i].atom = JS_NewAtom(ctx, flags[i].name);
        if (!has_builtin_getter(ctx, prototype, flags[i].atom, (JSCFunction *)js_regexp_get_flag, flags[i].mask))
            return false;
    }
    return has_builtin_getter(ctx, prototype, JS_ATOM_flags, (JSCFunction *)js_regexp_get_flags, 0) &&
           has_builtin_exec(ctx, prototype);
}

/* False if a match failed with an error, which QuickJS then meets again and words. */
static bool replace_matches(JSContext *ctx, const uint8_t *bytecode, JSString *text, JSString *plain, JSValue *result)
{
    uint8_t **captures = js_malloc(ctx, lre_get_alloc_count(bytecode) * sizeof *captures), *units = str8(text);
    if (!captures)
        return *result = JS_EXCEPTION, true;
    bool is_unicode = lre_get_flags(bytecode) & (LRE_FLAG_UNICODE | LRE_FLAG_UNICODE_SETS);
    StringBuffer out;
    string_buffer_init(ctx, &out, text->len);
    int copied = 0, found = 0, is_wide = text->is_wide_char;
    for (int at = 0; at <= text->len && !out.error_status;) {
        if ((found = lre_exec(captures, bytecode, units, first_start(bytecode, text, at), text->len, is_wide, ctx)) != 1)
            break;
        record_match(ctx, text, captures, lre_get_capture_count(bytecode));
        int start = (captures[0] - units) >> is_wide, end = (captures[1] - units) >> is_wide;
        if (start >= copied) {
            string_buffer_concat(&out, text, copied, start);
            string_buffer_concat(&out, plain, 0, plain->len);
            copied = end;
        }
        at = end > start ? end : string_advance_index(text, end, is_unicode);
    }
    js_free(ctx, captures);
    if (found < 0)
        return string_buffer_free(&out), false;
    string_buffer_concat(&out, text, copied, text->len);
    return *result = string_buffer_end(&out), true;
}

static bool replace_plainly(JSContext *ctx, JSValueConst pattern, JSValueConst text, JSValueConst plain, JSValue *result)
{
    if (JS_VALUE_GET_TAG(text) != JS_TAG_STRING || JS_VALUE_GET_TAG(plain) != JS_TAG_STRING)
        return false;
    JSString *replacement = JS_VALUE_GET_STRING(plain);
    if (replacement->len == 0 || string_indexof_char(replacement, '$', 0) >= 0 || !is_untouched_pattern(ctx, pattern))
        return false;
    JSObject *object = JS_VALUE_GET_OBJ(pattern);
    const uint8_t *bytecode = str8(object->u.regexp.bytecode);
    if ((lre_get_flags(bytecode) & (LRE_FLAG_GLOBAL | LRE_FLAG_STICKY)) != LRE_FLAG_GLOBAL)
        return false;
    set_value(ctx, &object->prop[0].u.value, js_int32(0)); /* lastIndex */
    return replace_matches(ctx, bytecode, JS_VALUE_GET_STRING(text), replacement, result);
}
