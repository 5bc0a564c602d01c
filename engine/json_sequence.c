/* Cuts a stream of JSON values apart, a chunk at a time. guest/records/json.ts parses each piece.

   It knows only enough of the grammar to find where a value ends, or where it has certainly gone wrong:
   a line that was cut short must not swallow all the lines after it. */

#include <string.h>

#include "quickjs.h"

enum { BETWEEN_TOKENS, IN_STRING, IN_ESCAPE, IN_WORD };

/* The caller keeps it between chunks, as bytes that start at zero. */
typedef struct {
    int64_t line_breaks, first_line;
    uint32_t depth;
    uint8_t place, last_byte;
    bool has_begun, is_after_value;
} Scan;

static inline bool is_space(uint8_t byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

static inline bool ends_word(uint8_t byte)
{
    static const bool ends[256] = {[' '] = 1, ['\t'] = 1, ['\n'] = 1, ['\r'] = 1, ['"'] = 1, [','] = 1,
                                   [':'] = 1, ['['] = 1,  [']'] = 1,  ['{'] = 1,  ['}'] = 1};
    return ends[byte];
}

static inline void count_line_break(Scan *scan, const uint8_t *bytes, size_t at)
{
    uint8_t before = at ? bytes[at - 1] : scan->last_byte;
    scan->line_breaks += bytes[at] == '\r' || (bytes[at] == '\n' && before != '\r');
}

/* Files that were joined with `cat` may each have a byte order mark. */
static size_t skip_to_value(Scan *scan, const uint8_t *bytes, size_t at, size_t size)
{
    while (at < size) {
        if (is_space(bytes[at]))
            count_line_break(scan, bytes, at++);
        else if (bytes[at] == 0xEF && size - at >= 3 && bytes[at + 1] == 0xBB && bytes[at + 2] == 0xBF)
            at += 3;
        else
            break;
    }
    return at;
}

/* Moves `*position` past the value that has begun. False if the chunk ends first. */
static inline bool pass_value(Scan *scan, const uint8_t *bytes, size_t *position, size_t size)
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
            } else if (is_space(byte)) {
                count_line_break(scan, bytes, at - 1);
            } else if (is_after_value) {
                is_over = true;
                while (at < size && (bytes[at] & 0xC0) == 0x80) /* a piece holds whole characters */
                    at++;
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

/* guest/core/native.ts describes it. */
static JSValue split_json(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    size_t size, state_size;
    const uint8_t *bytes = JS_GetUint8Array(ctx, &size, argv[0]);
    uint8_t *state = bytes ? JS_GetUint8Array(ctx, &state_size, argv[1]) : NULL;
    if (!state)
        return JS_EXCEPTION;
    if (state_size < sizeof(Scan))
        return JS_ThrowRangeError(ctx, "the state is too small");
    Scan scan;
    memcpy(&scan, state, sizeof scan);

    JSValue texts = JS_NewArray(ctx), lines = JS_NewArray(ctx);
    size_t at = 0;
    for (uint32_t count = 0; (scan.has_begun ? at : (at = skip_to_value(&scan, bytes, at, size))) < size; count++) {
        size_t start = at;
        if (!scan.has_begun)
            scan.first_line = scan.line_breaks + 1;
        scan.has_begun = !pass_value(&scan, bytes, &at, size);
        JSValue text = JS_NewStringLen(ctx, (const char *)bytes + start, at - start);
        if (JS_IsException(text)) {
            JS_FreeValue(ctx, texts);
            JS_FreeValue(ctx, lines);
            return text;
        }
        JS_DefinePropertyValueUint32(ctx, texts, count, text, JS_PROP_C_W_E);
        JS_DefinePropertyValueUint32(ctx, lines, count, JS_NewInt64(ctx, scan.first_line), JS_PROP_C_W_E);
    }
    if (size > 0)
        scan.last_byte = bytes[size - 1];
    memcpy(state, &scan, sizeof scan);
    JSValue answer[] = {texts, lines, JS_NewBool(ctx, scan.has_begun), JS_NewInt64(ctx, scan.line_breaks + 1)};
    return JS_NewArrayFrom(ctx, 4, answer);
}

void install_json_sequence(JSContext *ctx, JSValueConst native)
{
    JS_SetPropertyStr(ctx, native, "splitJson", JS_NewCFunction(ctx, split_json, "splitJson", 2));
}
