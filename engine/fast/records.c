/* The plain parser and writer of JSON, for records: read straight from UTF-8, and with no number changed.

   guest/records/ does whatever these give up on, as it does everything in a plain build. */

/* Where the string that `reader` is in has its closing quote, or zero. */
static uint32_t find_closing_quote(const JsonReader *reader)
{
    for (uint32_t at = reader->at;;) {
        uint32_t byte = unit_at(reader, at = skip_plain_words(reader, at, false));
        if (byte == '"' || byte < ' ')
            return byte == '"' ? at : 0;
        at += byte == '\\' ? 2 : 1;
    }
}

/* Gives how many units it wrote, or -1 for a bad escape. `*all_bits` gets every bit that any of them has. */
static int decode_json_string(JsonReader *reader, uint32_t end, uint16_t *out, uint32_t *all_bits)
{
    const uint8_t *bytes = reader->units;
    uint32_t count = 0, bits = 0;
    for (uint32_t at = reader->at; at < end; count++) {
        int unit = bytes[at++];
        if (unit == '\\') {
            reader->at = at;
            if ((unit = read_json_escape(reader)) < 0)
                return -1;
            at = reader->at;
        } else if (unit >= 0x80) {
            int more = 1 + (unit >= 0xE0) + (unit >= 0xF0);
            unit = (unit & 0x3F >> more) << 6 | (bytes[at++] & 0x3F);
            if (more > 1)
                unit = unit << 6 | (bytes[at++] & 0x3F);
            if (more > 2) {
                unit = unit << 6 | (bytes[at++] & 0x3F);
                out[count++] = get_hi_surrogate(unit);
                unit = get_lo_surrogate(unit);
            }
        }
        bits |= out[count] = unit;
    }
    *all_bits = bits;
    return count;
}

/* From just after the opening quote. */
static JSValue read_utf8_string(JsonReader *reader)
{
    uint32_t end = find_closing_quote(reader), all_bits;
    uint16_t *units = end ? js_malloc(reader->ctx, (end - reader->at + 1) * sizeof *units) : NULL;
    if (!units)
        return GAVE_UP;
    int count = decode_json_string(reader, end, units, &all_bits);
    reader->at = end + 1;
    JSValue string = GAVE_UP;
    if (count >= 0 && all_bits > 0xFF) {
        string = js_new_string16_len(reader->ctx, units, count);
    } else if (count >= 0) {
        for (int i = 0; i < count; i++)
            ((char *)units)[i] = units[i];
        string = js_new_string8_len(reader->ctx, (char *)units, count);
    }
    js_free(reader->ctx, units);
    return string;
}

static bool read_plain_record(JSContext *ctx, const uint8_t *bytes, size_t size, size_t *at, JSValue *value)
{
    JsonReader reader = {.ctx = ctx, .units = bytes, .at = *at, .length = size, .is_record = true};
    *value = read_json_value(&reader, 0);
    *at = reader.at;
    return !is_unread(*value);
}

NATIVE(parse_exact_json)
{
    size_t size, end = 0;
    const uint8_t *bytes = JS_GetUint8Array(ctx, &size, argv[0]);
    JSValue value;
    if (!bytes)
        return JS_EXCEPTION;
    if (!read_plain_record(ctx, bytes, size, &end, &value))
        return JS_UNDEFINED;
    return end == size ? value : (JS_FreeValue(ctx, value), JS_UNDEFINED);
}

NATIVE(to_exact_json)
{
    JsonWriter writer;
    start_json_writer(&writer, ctx, JS_VALUE_GET_INT(argv[1]), true);
    if (write_json_value(&writer, argv[0]) || writer.out.error_status) {
        string_buffer_putc8(&writer.out, '\n');
        return string_buffer_end(&writer.out);
    }
    string_buffer_free(&writer.out);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry record_functions[] = {
    JS_CFUNC_DEF("parseExactJson", 1, parse_exact_json),
    JS_CFUNC_DEF("toExactJsonLine", 2, to_exact_json),
};
