/* Quicker ways through the commonest cases of some built-ins. */

/* Whether defining `key` only adds an element, as when `map`, `filter` and `split` fill their results. */
static bool is_append(JSValueConst object, JSValueConst key, int flags)
{
    if (!JS_IsObject(object) || JS_VALUE_GET_TAG(key) != JS_TAG_INT)
        return false;
    JSObject *array = JS_VALUE_GET_OBJ(object);
    return array->class_id == JS_CLASS_ARRAY && array->fast_array && array->extensible &&
           JS_VALUE_GET_INT(key) == array->u.array.count && (flags & ~JS_PROP_THROW) == JS_PROP_C_W_E;
}

/* Converts the leading ASCII of `text` into an empty buffer that has room for it. Returns how much that was. */
static int convert_ascii_case(StringBuffer *buffer, JSString *text, bool to_lower)
{
    if (text->is_wide_char)
        return 0;
    uint8_t *from = str8(text), *to = str8(buffer->str), first = to_lower ? 'A' : 'a';
    int count = 0;
    for (int length = text->len; count < length && from[count] < 0x80; count++)
        to[count] = from[count] ^ ((uint8_t)(from[count] - first) < 26 ? 0x20 : 0);
    return buffer->len = count;
}

/* A Map picks a bucket by the low bits, which are all zero in QuickJS's hash of a small integer. */
static uint32_t spread_hash(uint32_t hash)
{
    hash = (hash ^ hash >> 16) * 0x9e3779b1;
    return hash ^ hash >> 15;
}

static inline bool is_same_key(JSContext *ctx, JSValueConst a, JSValueConst b)
{
    if (JS_VALUE_GET_TAG(a) == JS_TAG_STRING && JS_VALUE_GET_TAG(b) == JS_TAG_STRING)
        return js_string_eq(JS_VALUE_GET_STRING(a), JS_VALUE_GET_STRING(b));
    if (JS_VALUE_IS_BOTH_INT(a, b))
        return JS_VALUE_GET_INT(a) == JS_VALUE_GET_INT(b);
    return js_same_value_zero(ctx, a, b);
}

/* Keeping it spares a loop that makes and drops one object from building an arena on every turn. */
static bool is_only_open_arena(JSArena *arena) { return arena->free_link.next == arena->free_link.prev; }
