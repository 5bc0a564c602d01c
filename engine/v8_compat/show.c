/* Values as V8 writes them in a message, without running any of their code. */

typedef struct {
    char bytes[256]; /* as long as one of QuickJS's messages can be */
    size_t length;
} Text;

static void append(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text->bytes + text->length, sizeof text->bytes - text->length, format, arguments);
    va_end(arguments);
    text->length = min_int(text->length + length, sizeof text->bytes - 1);
}

/* A copy that lasts for the next few calls: long enough to format one message. */
static const char *keep(const Text *text)
{
    static Text kept[8];
    static unsigned turn;
    Text *copy = &kept[turn++ % countof(kept)];
    *copy = *text;
    return copy->bytes;
}

static bool is_nullish(JSValueConst value) { return JS_IsUndefined(value) || JS_IsNull(value); }

static JSValueConst data_property(JSValueConst object, JSAtom key)
{
    for (JSObject *p = JS_IsObject(object) ? JS_VALUE_GET_OBJ(object) : NULL; p; p = p->shape->proto) {
        JSProperty *property;
        JSShapeProperty *shape = find_own_property(&property, p, key);
        if (shape)
            return (shape->flags & JS_PROP_TMASK) == JS_PROP_NORMAL ? property->u.value : JS_UNDEFINED;
    }
    return JS_UNDEFINED;
}

static const char *show_key(JSContext *ctx, JSAtom key)
{
    Text text = {0};
    char name[sizeof text.bytes];
    bool is_symbol = JS_AtomGetKind(ctx, key) == JS_ATOM_KIND_SYMBOL;
    append(&text, is_symbol ? "Symbol(%s)" : "%s", JS_AtomGetStr(ctx, name, sizeof name, key));
    return keep(&text);
}

static const char *show_name(JSContext *ctx, JSValueConst function)
{
    JSValueConst name = data_property(function, JS_ATOM_name);
    return JS_IsString(name) ? show(ctx, name) : "";
}

static const char *show(JSContext *ctx, JSValueConst value)
{
    Text text = {0};
    JSFunctionBytecode *function = JS_GetFunctionBytecode(value);
    if (JS_IsSymbol(value))
        return show_key(ctx, js_symbol_to_atom(ctx, value));
    if (function && function->source) {
        append(&text, "%.*s", function->source_len, function->source);
    } else if (JS_IsFunction(ctx, value)) {
        append(&text, "function %s() { [native code] }", show_name(ctx, value));
    } else if (JS_GetClassID(value) == JS_CLASS_ARRAY) {
        append(&text, "[object Array]");
    } else if (JS_IsObject(value)) {
        const char *name = show_name(ctx, data_property(value, JS_ATOM_constructor));
        append(&text, *name ? "#<%s>" : "[object Object]", name);
    } else {
        const char *primitive = JS_ToCString(ctx, value);
        append(&text, "%s", primitive ? primitive : "");
        JS_FreeCString(ctx, primitive);
    }
    return keep(&text);
}

static const char *show_type(JSContext *ctx, JSValueConst value)
{
    return show_key(ctx, js_operator_typeof(ctx, unsafe_unconst(value)));
}

static const char *show_typed(JSContext *ctx, JSValueConst value)
{
    Text text = {0};
    append(&text, "%s", show_type(ctx, value));
    if (JS_IsString(value) || JS_IsNumber(value) || JS_IsBool(value) || JS_IsNull(value))
        append(&text, JS_IsString(value) ? " \"%s\"" : " %s", show(ctx, value));
    return keep(&text);
}
