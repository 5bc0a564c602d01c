/* Skipping quickly to the places in a string where a text or a pattern could begin. */

/* Eight bytes at a time: subtracting one from each lane borrows only where the lane is zero. */
static int string_indexof_char(JSString *string, int unit, int from)
{
    int is_wide = string->is_wide_char, length = string->len, lanes = 8 >> is_wide;
    if (unit >> (8 << is_wide))
        return -1;
    const uint8_t *bytes = strv(string);
    uint64_t ones = is_wide ? 0x0001000100010001 : 0x0101010101010101;
    uint64_t signs = ones << (is_wide ? 15 : 7), wanted = ones * unit;
    for (; from + lanes <= length; from += lanes) {
        uint64_t difference = get_u64(bytes + (from << is_wide)) ^ wanted;
        uint64_t found = (difference - ones) & ~difference & signs;
        if (found)
            return from + (ctz64(found) >> (3 + is_wide));
    }
    for (; from < length; from++)
        if (string_get(string, from) == unit)
            return from;
    return -1;
}

enum {
#define DEF(name, size) PATTERN_##name,
#include "libregexp-opcode.h"
#undef DEF
};

#define PATTERN_HEADER_BYTES 8
#define PATTERN_SEARCH_LOOP_BYTES 11 /* which a sticky pattern lacks */
#define SHORTEST_FILTERED_TEXT 64

static void add_starts(Starts *starts, uint32_t low, uint32_t high)
{
    for (; low <= high && low < 256; low++)
        starts->bits[low / 32] |= 1u << low % 32;
}

/* False if the code does anything that we do not follow, such as match nothing or ignore case. */
static bool collect_starts(Starts *starts, const uint8_t *code, int *steps_left)
{
    while (--*steps_left > 0) {
        switch (*code) {
        case PATTERN_char:
            add_starts(starts, get_u16(code + 1), get_u16(code + 1));
            return true;
        case PATTERN_range:
            for (int i = 0; i < get_u16(code + 1); i++)
                add_starts(starts, get_u16(code + 3 + 4 * i), get_u16(code + 5 + 4 * i));
            return true;
        case PATTERN_space:
            add_starts(starts, '\t', '\r');
            add_starts(starts, ' ', ' ');
            add_starts(starts, 0xA0, 0xA0);
            return true;
        case PATTERN_split_goto_first:
        case PATTERN_split_next_first:
            if (!collect_starts(starts, code + 5, steps_left))
                return false;
            /* fall through */
        case PATTERN_goto:
            code += 5 + (int32_t)get_u32(code + 1);
            break;
        case PATTERN_save_start:
        case PATTERN_save_end:
            code += 2;
            break;
        case PATTERN_save_reset:
            code += 3;
            break;
        default:
            return false;
        }
    }
    return false;
}

static Starts starts_of_pattern(const uint8_t *bytecode)
{
    Starts starts = {0};
    int steps_left = 32, loop_bytes = lre_get_flags(bytecode) & LRE_FLAG_STICKY ? 0 : PATTERN_SEARCH_LOOP_BYTES;
    starts.is_known = collect_starts(&starts, bytecode + PATTERN_HEADER_BYTES + loop_bytes, &steps_left);
    return starts;
}

static bool has_builtin_exec(JSContext *ctx, JSObject *prototype)
{
    JSProperty *exec;
    JSShapeProperty *found = find_own_property(&exec, prototype, JS_ATOM_exec);
    return found && !(found->flags & JS_PROP_TMASK) && JS_IsCFunction(ctx, exec->u.value, js_regexp_exec, 0);
}

/* `split` may leave out the attempts that must fail only if no code of the snippet could see them. */
static Starts starts_of_splitter(JSContext *ctx, JSValueConst constructor, JSValueConst splitter)
{
    if (!js_same_value(ctx, constructor, ctx->regexp_ctor))
        return (Starts){0};
    JSObject *pattern = JS_VALUE_GET_OBJ(splitter);
    if (!has_builtin_exec(ctx, pattern->shape->proto))
        return (Starts){0};
    return starts_of_pattern(str8(pattern->u.regexp.bytecode));
}

static uint32_t next_start(const Starts *starts, JSString *text, uint32_t at)
{
    const void *units = strv(text);
    for (uint32_t length = starts->is_known ? text->len : 0, is_wide = text->is_wide_char; at < length; at++) {
        uint32_t unit = is_wide ? ((const uint16_t *)units)[at] : ((const uint8_t *)units)[at];
        if (unit >= 256 || starts->bits[unit / 32] >> unit % 32 & 1)
            break;
    }
    return at;
}

static int first_start(const uint8_t *bytecode, JSString *text, int from)
{
    if (text->len - from < SHORTEST_FILTERED_TEXT || lre_get_flags(bytecode) & LRE_FLAG_STICKY)
        return from;
    Starts starts = starts_of_pattern(bytecode);
    return next_start(&starts, text, from);
}
