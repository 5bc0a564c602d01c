/* `JSON.stringify` of plain data. It runs none of the snippet's code, so it can give up at any point, unseen. */

typedef struct {
    JSContext *ctx;
    StringBuffer out;
    int indent, depth;
    bool is_exact; /* a BigInt is an integer, and NaN is not null */
    JSObject *ancestors[DEEPEST_PLAIN_JSON];
} JsonWriter;

static bool write_json_value(JsonWriter *writer, JSValueConst value);

static bool is_left_out(JSValueConst value) { return JS_IsUndefined(value) || JS_IsSymbol(value); }

static bool needs_no_escape(JSString *string)
{
    const JsonReader reader = {.units = strv(string), .is_wide = string->is_wide_char, .length = string->len};
    for (uint32_t at = 0; reader.is_wide && at < reader.length; at++)
        if (is_surrogate(unit_at(&reader, at)))
            return false;
    return end_of_plain_text(&reader, 0) == reader.length;
}

static bool write_json_string(JsonWriter *writer, JSValueConst value)
{
    if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING || !needs_no_escape(JS_VALUE_GET_STRING(value)))
        return !string_buffer_concat_value_free(&writer->out, JS_ToQuotedString(writer->ctx, value));
    JSString *string = JS_VALUE_GET_STRING(value);
    string_buffer_putc8(&writer->out, '"');
    string_buffer_concat(&writer->out, string, 0, string->len);
    return !string_buffer_putc8(&writer->out, '"');
}

static void start_json_line(JsonWriter *writer, int depth)
{
    if (writer->indent == 0)
        return;
    string_buffer_putc8(&writer->out, '\n');
    for (int i = 0; i < depth; i++)
        string_buffer_write8(&writer->out, (const uint8_t *)"          ", writer->indent);
}

static void start_json_entry(JsonWriter *writer, int position)
{
    if (position > 0)
        string_buffer_putc8(&writer->out, ',');
    start_json_line(writer, writer->depth);
}

/* This and the next return how many entries they wrote, or -1 to give up. */
static int write_json_items(JsonWriter *writer, JSObject *array)
{
    JSValueConst length = array->prop[0].u.value;
    if (!array->fast_array || JS_VALUE_GET_TAG(length) != JS_TAG_INT ||
        JS_VALUE_GET_INT(length) != array->u.array.count)
        return -1;
    for (int i = 0; i < array->u.array.count; i++) {
        JSValueConst item = array->u.array.u.values[i];
        start_json_entry(writer, i);
        if (!write_json_value(writer, is_left_out(item) ? JS_NULL : item))
            return -1;
    }
    return array->u.array.count;
}

static int write_json_members(JsonWriter *writer, JSObject *object)
{
    int written = 0;
    for (int i = 0; i < object->shape->prop_count; i++) {
        JSShapeProperty *member = &get_shape_prop(object->shape)[i];
        if (member->atom == JS_ATOM_NULL || !(member->flags & JS_PROP_ENUMERABLE))
            continue;
        uint32_t index; /* such keys come first, in their own order */
        if ((member->flags & JS_PROP_TMASK) || JS_AtomIsArrayIndex(writer->ctx, &index, member->atom))
            return -1;
        JSString *key = writer->ctx->rt->atom_array[member->atom];
        if (key->atom_type != JS_ATOM_TYPE_STRING || is_left_out(object->prop[i].u.value))
            continue;
        start_json_entry(writer, written++);
        write_json_string(writer, JS_MKPTR(JS_TAG_STRING, key));
        string_buffer_putc8(&writer->out, ':');
        if (writer->indent)
            string_buffer_putc8(&writer->out, ' ');
        if (!write_json_value(writer, object->prop[i].u.value))
            return -1;
    }
    return written;
}

static bool is_plain_data(JSObject *object)
{
    for (; object; object = object->shape->proto)
        if ((object->class_id != JS_CLASS_OBJECT && object->class_id != JS_CLASS_ARRAY) ||
            find_own_property1(object, JS_ATOM_toJSON))
            return false;
    return true;
}

static bool write_json_object(JsonWriter *writer, JSObject *object)
{
    if (writer->depth == DEEPEST_PLAIN_JSON || js_check_stack_overflow(writer->ctx->rt, 0) || !is_plain_data(object))
        return false;
    for (int i = 0; i < writer->depth; i++)
        if (writer->ancestors[i] == object)
            return false;
    bool is_array = object->class_id == JS_CLASS_ARRAY;
    string_buffer_putc8(&writer->out, is_array ? '[' : '{');
    writer->ancestors[writer->depth++] = object;
    int written = is_array ? write_json_items(writer, object) : write_json_members(writer, object);
    writer->depth--;
    if (written > 0)
        start_json_line(writer, writer->depth);
    return written >= 0 && !string_buffer_putc8(&writer->out, is_array ? ']' : '}');
}

static bool write_json_bigint(JsonWriter *writer, JSValueConst value)
{
    bool is_long = JS_VALUE_GET_TAG(value) == JS_TAG_BIG_INT && ((JSBigInt *)JS_VALUE_GET_PTR(value))->len > 8;
    return !is_long && !find_own_property1(JS_VALUE_GET_OBJ(writer->ctx->class_proto[JS_CLASS_BIG_INT]), JS_ATOM_toJSON) &&
           !string_buffer_concat_value(&writer->out, value);
}

static bool write_json_value(JsonWriter *writer, JSValueConst value)
{
    char digits[LONGEST_NUMBER];
    StringBuffer *out = &writer->out;
    switch (JS_VALUE_GET_NORM_TAG(value)) {
    case JS_TAG_OBJECT:
        return write_json_object(writer, JS_VALUE_GET_OBJ(value));
    case JS_TAG_STRING:
    case JS_TAG_STRING_ROPE:
        return write_json_string(writer, value);
    case JS_TAG_INT:
        return !string_buffer_write8(out, (uint8_t *)digits, i32toa(digits, JS_VALUE_GET_INT(value)));
    case JS_TAG_FLOAT64:
        if (!isfinite(JS_VALUE_GET_FLOAT64(value)))
            return !writer->is_exact && !string_buffer_puts8(out, "null");
        return !string_buffer_write8(out, (uint8_t *)digits, write_number(digits, JS_VALUE_GET_FLOAT64(value)));
    case JS_TAG_SHORT_BIG_INT:
    case JS_TAG_BIG_INT:
        return writer->is_exact && write_json_bigint(writer, value);
    case JS_TAG_BOOL:
        return !string_buffer_puts8(out, JS_VALUE_GET_BOOL(value) ? "true" : "false");
    case JS_TAG_NULL:
        return !string_buffer_puts8(out, "null");
    default:
        return false;
    }
}

static void start_json_writer(JsonWriter *writer, JSContext *ctx, int indent, bool is_exact)
{
    writer->ctx = ctx;
    writer->depth = 0;
    writer->indent = max_int(0, min_int(indent, 10));
    writer->is_exact = is_exact;
    string_buffer_init(ctx, &writer->out, 100);
}

static JSValue stringify_json(JSContext *ctx, JSValueConst value, JSValueConst replacer, JSValueConst space)
{
    bool is_counted = JS_VALUE_GET_TAG(space) == JS_TAG_INT;
    if (is_nullish(replacer) && (is_counted || JS_IsUndefined(space))) {
        JsonWriter writer;
        start_json_writer(&writer, ctx, is_counted ? JS_VALUE_GET_INT(space) : 0, false);
        if (write_json_value(&writer, value) || writer.out.error_status)
            return string_buffer_end(&writer.out);
        string_buffer_free(&writer.out);
    }
    return JS_JSONStringify(ctx, value, replacer, space);
}
