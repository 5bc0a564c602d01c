/* Cuts a stream of JSON values apart, a chunk at a time.

   It knows only enough of the grammar to find where a value ends, or where it has certainly gone wrong:
   a line that was cut short must not swallow all the lines after it. */

enum { BETWEEN_TOKENS, IN_STRING, IN_ESCAPE, IN_WORD };

/* The caller keeps it between chunks, as bytes that start at zero. */
typedef struct {
    int64_t line_breaks, first_line;
    uint32_t depth;
    uint8_t place, last_byte;
    bool has_begun, is_after_value;
} JsonScan;

static inline bool is_json_space(uint8_t byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

static inline bool ends_word(uint8_t byte)
{
    static const bool ends[256] = {[' '] = 1, ['\t'] = 1, ['\n'] = 1, ['\r'] = 1, ['"'] = 1, [','] = 1,
                                   [':'] = 1, ['['] = 1,  [']'] = 1,  ['{'] = 1,  ['}'] = 1};
    return ends[byte];
}

static inline void count_line_break(JsonScan *scan, const uint8_t *bytes, size_t at)
{
    uint8_t before = at ? bytes[at - 1] : scan->last_byte;
    scan->line_breaks += bytes[at] == '\r' || (bytes[at] == '\n' && before != '\r');
}

/* Files that were joined with `cat` may each have a byte order mark. */
static size_t skip_to_value(JsonScan *scan, const uint8_t *bytes, size_t at, size_t size)
{
    while (at < size) {
        if (is_json_space(bytes[at]))
            count_line_break(scan, bytes, at++);
        else if (bytes[at] == 0xEF && size - at >= 3 && bytes[at + 1] == 0xBB && bytes[at + 2] == 0xBF)
            at += 3;
        else
            break;
    }
    return at;
}

/* Moves `*position` past the value that has begun. False if the chunk ends first. */
static inline bool pass_value(JsonScan *scan, const uint8_t *bytes, size_t *position, size_t size)
{
    size_t at = *position;
    uint32_t depth = scan->depth, place = scan->place;
    bool is_after_value = scan->is_after_value, is_over = false;
    while (at < size && !is_over) {
        if (place == IN_STRING) {
            while (at < size && bytes[at] != '"' && bytes[at] != '\\' && bytes[at] >= ' ')
                at++;
            if (at == size)
                break;
            uint8_t byte = bytes[at++];
            place = byte == '\\' ? IN_ESCAPE : BETWEEN_TOKENS;
            is_over = byte < ' ' || (byte == '"' && depth == 0);
        } else if (place == BETWEEN_TOKENS) {
            uint8_t byte = bytes[at++];
            if (byte == ',' || byte == ':') {
                is_after_value = false;
                is_over = depth == 0;
            } else if (byte == '}' || byte == ']') {
                is_after_value = true;
                is_over = depth-- <= 1;
            } else if (is_json_space(byte)) {
                count_line_break(scan, bytes, at - 1);
            } else if (is_after_value) {
                is_over = true;
            } else if (byte == '{' || byte == '[') {
                depth++;
            } else {
                place = byte == '"' ? IN_STRING : IN_WORD;
                is_after_value = true;
            }
        } else if (place == IN_WORD) {
            while (at < size && !ends_word(bytes[at]))
                at++;
            if (at == size)
                break;
            place = BETWEEN_TOKENS;
            is_over = depth == 0;
        } else {
            place = IN_STRING;
            at++;
        }
    }
    *position = at;
    scan->depth = is_over ? 0 : depth;
    scan->place = place;
    scan->is_after_value = is_after_value && !is_over;
    return is_over;
}

/* Parses the value that begins at `*position` and moves past it, if that can be done quickly. */
static bool take_value(JSContext *ctx, JsonScan *scan, const uint8_t *bytes, size_t *position, size_t size, JSValue *value)
{
#ifdef FAST_PATHS
    size_t start = *position, end = start;
    if (!read_plain_record(ctx, bytes, size, &end, value))
        return false;
    if (!ends_word(bytes[start]) && (end == size || !ends_word(bytes[end]))) /* a number or a word may go on */
        return JS_FreeValue(ctx, *value), false;
    size_t at = start;
    for (uint64_t word; at + sizeof word <= end; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if ((word - 0x2020202020202020) & ~word & 0x8080808080808080) /* a byte is below the space */
            break;
    }
    for (; at < end; at++)
        count_line_break(scan, bytes, at);
    *position = end;
    return true;
#else
    return false;
#endif
}

static void push_item(JSContext *ctx, JSValueConst array, JSValue item)
{
    add_fast_array_element(ctx, JS_VALUE_GET_OBJ(array), item, 0);
}

/* guest/core/native.ts describes it. */
NATIVE(split_json)
{
    size_t size, state_size;
    const uint8_t *bytes = JS_GetUint8Array(ctx, &size, argv[0]);
    uint8_t *state = bytes ? JS_GetUint8Array(ctx, &state_size, argv[1]) : NULL;
    if (!state)
        return JS_EXCEPTION;
    JsonScan scan;
    if (state_size < sizeof scan)
        return JS_ThrowRangeError(ctx, "the state is too small");
    memcpy(&scan, state, sizeof scan);

    JSValue values = JS_NewArray(ctx), lines = JS_NewArray(ctx), pieces = JS_NewArray(ctx);
    size_t at = 0;
    for (uint32_t count = 0; (scan.has_begun ? at : (at = skip_to_value(&scan, bytes, at, size))) < size; count++) {
        if (!scan.has_begun)
            scan.first_line = scan.line_breaks + 1;
        JSValue value;
        if (scan.has_begun || !take_value(ctx, &scan, bytes, &at, size, &value)) {
            size_t start = at;
            scan.has_begun = !pass_value(&scan, bytes, &at, size);
            JSValue piece[] = {js_uint32(count), js_uint32(start), js_uint32(at), js_bool(!scan.has_begun)};
            push_item(ctx, pieces, JS_NewArrayFrom(ctx, countof(piece), piece));
            value = JS_UNDEFINED;
        }
        push_item(ctx, values, value);
        push_item(ctx, lines, js_int64(scan.first_line));
    }
    if (size > 0)
        scan.last_byte = bytes[size - 1];
    memcpy(state, &scan, sizeof scan);
    JSValue answer[] = {values, lines, pieces, js_int64(scan.line_breaks + 1)};
    return JS_NewArrayFrom(ctx, countof(answer), answer);
}

static const JSCFunctionListEntry json_sequence_functions[] = {
    JS_CFUNC_DEF("splitJson", 2, split_json),
};
