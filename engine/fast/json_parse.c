/* `JSON.parse` of well-formed text, straight from the string's own characters.

   Whatever this gives up on is parsed again by QuickJS, which also words the errors. */

#define GAVE_UP JS_UNINITIALIZED
#define MOST_SHAPED_MEMBERS 32

typedef struct {
    JSContext *ctx;
    JSString *text;
    const void *units;
    bool is_wide;
    uint32_t at, length;
    bool is_record; /* the units are valid UTF-8, with no `text`, and an integer past 2^53 becomes a BigInt */
} JsonReader;

/* Records tend to repeat their keys, and an object made from a finished shape skips every step towards it. */
static JSShape *recent_shapes[64];

static JSValue read_json_value(JsonReader *reader, int depth);
static JSValue read_utf8_string(JsonReader *reader);

static inline bool is_unread(JSValueConst value) { return JS_IsUninitialized(value) || JS_IsException(value); }

/* Zero past the end, which is valid nowhere in JSON. */
static inline uint32_t unit_at(const JsonReader *reader, uint32_t at)
{
    if (at >= reader->length)
        return 0;
    return reader->is_wide ? ((const uint16_t *)reader->units)[at] : ((const uint8_t *)reader->units)[at];
}

static inline uint32_t skip_to_token(JsonReader *reader)
{
    for (;; reader->at++) {
        uint32_t unit = unit_at(reader, reader->at);
        if (unit > ' ' || (unit != ' ' && unit != '\n' && unit != '\r' && unit != '\t'))
            return unit;
    }
}

static inline bool take_token(JsonReader *reader, char token)
{
    bool is_there = skip_to_token(reader) == token;
    reader->at += is_there;
    return is_there;
}

/* Eight bytes at a time, since each turn of a loop also checks the clock. It may stop short near the end. */
static inline uint32_t skip_plain_words(const JsonReader *reader, uint32_t at, bool only_ascii)
{
    const uint64_t ones = 0x0101010101010101, high_bits = ones * 0x80;
    for (uint64_t word; at + sizeof word <= reader->length; at += sizeof word) {
        memcpy(&word, (const uint8_t *)reader->units + at, sizeof word);
        uint64_t borrows = (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
        uint64_t stops = ((borrows & ~word) | (only_ascii ? word : 0)) & high_bits;
        if (stops)
            return at + ctz64(stops) / 8;
    }
    return at;
}

/* Plain text is the same in a string as it is in the JSON. */
static inline uint32_t end_of_plain_text(const JsonReader *reader, uint32_t at)
{
    const JsonReader fixed = *reader;
    uint32_t highest = fixed.is_record ? 0x7F : 0xFFFF;
    if (!fixed.is_wide)
        at = skip_plain_words(&fixed, at, fixed.is_record);
    for (uint32_t unit; (unit = unit_at(&fixed, at)) >= ' ' && unit != '"' && unit != '\\' && unit <= highest;)
        at++;
    return at;
}

/* The code unit that follows a backslash, or a negative number. */
static int read_json_escape(JsonReader *reader)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t letter = unit_at(reader, reader->at++);
    for (int i = 0; letters[i]; i++)
        if (letter == letters[i])
            return meanings[i];
    int unit = letter == 'u' ? 0 : -1;
    for (int i = 0; i < 4 && unit >= 0; i++) {
        int digit = from_hex(unit_at(reader, reader->at++));
        unit = digit < 0 ? -1 : unit << 4 | digit;
    }
    return unit;
}

/* From just after the opening quote. */
static JSValue read_json_string(JsonReader *reader)
{
    uint32_t start = reader->at, end = end_of_plain_text(reader, start);
    if (!reader->is_wide && end > start && unit_at(reader, end) == '"') {
        reader->at = end + 1;
        return js_new_string8_len(reader->ctx, (const char *)reader->units + start, end - start);
    }
    if (reader->is_record)
        return read_utf8_string(reader);
    StringBuffer string;
    if (string_buffer_init(reader->ctx, &string, end - start))
        return JS_EXCEPTION;
    for (;; start = reader->at, end = end_of_plain_text(reader, start)) {
        string_buffer_concat(&string, reader->text, start, end);
        reader->at = end + 1;
        if (unit_at(reader, end) == '"' || string.error_status)
            return string_buffer_end(&string);
        int unit = unit_at(reader, end) == '\\' ? read_json_escape(reader) : -1;
        if (unit < 0)
            return string_buffer_free(&string), GAVE_UP;
        string_buffer_putc16(&string, unit);
    }
}

static JSAtom read_json_key(JsonReader *reader)
{
    if (!take_token(reader, '"'))
        return JS_ATOM_NULL;
    uint32_t start = reader->at, end = end_of_plain_text(reader, start);
    if (!reader->is_wide && unit_at(reader, end) == '"' && !is_digit(unit_at(reader, start))) {
        const char *name = (const char *)reader->units + start;
        JSAtom known = __JS_FindAtom(reader->ctx->rt, name, end - start, JS_ATOM_TYPE_STRING);
        if (known != JS_ATOM_NULL)
            return reader->at = end + 1, known;
    }
    JSValue name = read_json_string(reader);
    return is_unread(name) ? JS_ATOM_NULL : JS_NewAtomStr(reader->ctx, JS_VALUE_GET_STRING(name));
}

/* Returns how many there were. `value` is of use only up to 19 of them. */
static inline int read_digits(JsonReader *reader, uint64_t *value)
{
    uint32_t start = reader->at, at = start;
    for (uint32_t digit; (digit = unit_at(reader, at) - '0') < 10; at++)
        *value = *value * 10 + digit;
    reader->at = at;
    return at - start;
}

static JSValue read_json_number(JsonReader *reader)
{
    uint32_t start = reader->at;
    bool is_negative = take_token(reader, '-'), starts_with_zero = unit_at(reader, reader->at) == '0';
    uint64_t digits = 0, exponent = 0;
    int whole = read_digits(reader, &digits), places = 0;
    if (whole == 0 || (starts_with_zero && whole > 1))
        return GAVE_UP;
    if (unit_at(reader, reader->at) == '.' && (reader->at++, places = read_digits(reader, &digits)) == 0)
        return GAVE_UP;
    double number;
    bool is_big = false;
    if ((unit_at(reader, reader->at) | 0x20) == 'e') {
        uint32_t sign = unit_at(reader, ++reader->at);
        reader->at += sign == '+' || sign == '-';
        if (read_digits(reader, &exponent) == 0)
            return GAVE_UP;
    } else if (reader->is_record && places == 0 && (whole > 19 || digits > MAX_SAFE_INTEGER)) {
        is_big = true;
    } else if (whole - starts_with_zero + places <= 19 && divide_by_power_of_ten(digits, places, &number)) {
        return js_number(is_negative ? -number : number);
    }
    char literal[64];
    if (reader->at - start >= sizeof literal)
        return GAVE_UP;
    for (uint32_t at = start; at < reader->at; at++)
        literal[at - start] = unit_at(reader, at);
    literal[reader->at - start] = '\0';
    if (is_big)
        return js_atof(reader->ctx, literal, NULL, 10, ATOD_INT_ONLY | ATOD_TYPE_BIG_INT);
    JSATODTempMem scratch;
    return js_number(js_atod(literal, NULL, 10, 0, &scratch));
}

static JSValue read_json_word(JsonReader *reader, const char *word, JSValue value)
{
    for (; *word; word++)
        if (unit_at(reader, reader->at++) != *word)
            return GAVE_UP;
    return value;
}

static JSValue read_json_array(JsonReader *reader, int depth)
{
    JSValue array = JS_NewArray(reader->ctx);
    if (JS_IsException(array) || take_token(reader, ']'))
        return array;
    for (;;) {
        JSValue item = read_json_value(reader, depth);
        if (is_unread(item) || add_fast_array_element(reader->ctx, JS_VALUE_GET_OBJ(array), item, 0) < 0)
            break;
        if (take_token(reader, ']'))
            return array;
        if (!take_token(reader, ','))
            break;
    }
    JS_FreeValue(reader->ctx, array);
    return GAVE_UP;
}

/* Takes the values, as the next one does. */
static JSValue add_members(JSContext *ctx, JSValue object, const JSAtom *keys, JSProperty *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (JS_IsException(object))
            JS_FreeValue(ctx, values[i].u.value);
        else if (JS_DefinePropertyValue(ctx, object, keys[i], values[i].u.value, JS_PROP_C_W_E) < 0)
            set_value(ctx, &object, JS_EXCEPTION);
    }
    return object;
}

static JSValue new_record(JSContext *ctx, const JSAtom *keys, JSProperty *values, int count)
{
    uint32_t hash = 0;
    for (int i = 0; i < count; i++)
        hash = hash * 31 + keys[i];
    JSShape **recent = &recent_shapes[hash % countof(recent_shapes)], *shape = *recent;
    bool fits = shape && shape->prop_count == count &&
                shape->proto == JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_OBJECT]);
    for (int i = 0; fits && i < count; i++)
        fits = get_shape_prop(shape)[i].atom == keys[i];
    if (fits)
        return JS_NewObjectFromShape(ctx, js_dup_shape(shape), JS_CLASS_OBJECT, values);

    JSValue object = add_members(ctx, JS_NewObject(ctx), keys, values, count);
    if (!JS_IsException(object) && JS_VALUE_GET_OBJ(object)->shape->is_hashed) { /* only those may be shared */
        *recent = js_dup_shape(JS_VALUE_GET_OBJ(object)->shape);
        js_free_shape_null(ctx->rt, shape);
    }
    return object;
}

static JSValue read_json_object(JsonReader *reader, int depth)
{
    JSContext *ctx = reader->ctx;
    if (take_token(reader, '}'))
        return JS_NewObject(ctx);
    JSValue object = JS_UNDEFINED;
    bool is_valid, has_more;
    do {
        JSAtom keys[MOST_SHAPED_MEMBERS];
        JSProperty values[MOST_SHAPED_MEMBERS];
        int count = 0;
        do {
            JSAtom key = read_json_key(reader);
            JSValue value = key != JS_ATOM_NULL && take_token(reader, ':') ? read_json_value(reader, depth) : GAVE_UP;
            if ((is_valid = !is_unread(value)))
                keys[count] = key, values[count++].u.value = value;
            else
                JS_FreeAtom(ctx, key);
            has_more = is_valid && take_token(reader, ',');
        } while (has_more && count < MOST_SHAPED_MEMBERS);
        object = JS_IsUndefined(object) ? new_record(ctx, keys, values, count)
                                        : add_members(ctx, object, keys, values, count);
        for (int i = 0; i < count; i++)
            JS_FreeAtom(ctx, keys[i]);
    } while (has_more);
    if (is_valid && take_token(reader, '}'))
        return object;
    JS_FreeValue(ctx, object);
    return GAVE_UP;
}

static JSValue read_json_value(JsonReader *reader, int depth)
{
    uint32_t token = skip_to_token(reader);
    switch (token) {
    case '"':
        reader->at++;
        return read_json_string(reader);
    case '[':
    case '{':
        if (depth == DEEPEST_PLAIN_JSON || js_check_stack_overflow(reader->ctx->rt, 0))
            return GAVE_UP;
        reader->at++;
        return token == '[' ? read_json_array(reader, depth + 1) : read_json_object(reader, depth + 1);
    case 't':
        return read_json_word(reader, "true", JS_TRUE);
    case 'f':
        return read_json_word(reader, "false", JS_FALSE);
    case 'n':
        return read_json_word(reader, "null", JS_NULL);
    default:
        return read_json_number(reader);
    }
}

static bool parse_plain_json(JSContext *ctx, JSValueConst source, JSValue *result)
{
    if (!JS_IsString(source))
        return false;
    JSValue flat = JS_ToString(ctx, source);
    if (JS_IsException(flat))
        return *result = flat, true;
    JSString *text = JS_VALUE_GET_STRING(flat);
    JsonReader reader = {ctx, text, strv(text), text->is_wide_char, 0, text->len};
    *result = read_json_value(&reader, 0);
    skip_to_token(&reader);
    bool is_parsed = !is_unread(*result) && reader.at == reader.length;
    if (!is_parsed)
        JS_FreeValue(ctx, *result);
    JS_FreeValue(ctx, flat);
    return is_parsed;
}
