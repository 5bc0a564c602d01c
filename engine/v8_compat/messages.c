/* The engine's error messages in V8's words, because snippets print them and packages match on them. */

/* `*` in `ours` matches any text, and in `v8` repeats it. In `v8`, `$f` is the name of the running function,
   and `$0` to `$2` are its arguments. The first row that fits wins. */
typedef struct {
    const char *ours, *v8;
    const char *builtin; /* if the row holds only inside this one */
} Wording;

static const Wording wordings[] = {
    {"cannot read property 'Symbol.iterator' of undefined",
     "undefined is not iterable (cannot read property Symbol(Symbol.iterator))"},
    {"cannot read property 'Symbol.iterator' of null",
     "object null is not iterable (cannot read property Symbol(Symbol.iterator))"},
    {"cannot read property '*' of null", "Cannot read properties of null (reading '*')"},
    {"cannot read property '*' of undefined", "Cannot read properties of undefined (reading '*')"},
    {"cannot set property '*' of null", "Cannot set properties of null (setting '*')"},
    {"cannot set property '*' of undefined", "Cannot set properties of undefined (setting '*')"},
    {"this is not initialized", "Must call super constructor in derived class before accessing 'this' or "
                                "returning from derived constructor"},
    {"* is not initialized", "Cannot access '*' before initialization"},
    {"'*' is read-only", "Cannot assign to read only property '*' of object '[object Array]'"},
    {"'this' can be initialized only once", "Super constructor may only be called once"},
    {"class constructors must be invoked with 'new'", "Class constructor $f cannot be invoked without 'new'"},
    {"must be called with new", "Promise constructor cannot be invoked without 'new'", "Promise"},
    {"must be called with new", "Constructor $f requires 'new'"},
    {"derived class constructor must *", "Derived constructors may only return object or undefined"},
    {"private class field '*' does not exist",
     "Cannot read private member * from an object whose class did not declare it"},
    {"private class field '*' already exists", "Cannot initialize * twice on the same object"},
    {"undefined private field '*'", "Private field '*' must be declared in an enclosing class"},
    {"operand 'prototype' property is not an object",
     "Function has non-object prototype 'undefined' in instanceof check"},
    {"not a constructor", "$f is not a constructor", "Symbol"},
    {"not a constructor", "$f is not a constructor", "BigInt"},
    {"object is not extensible", "$0 is not extensible", "setPrototypeOf"},
    {"invalid target", "WeakRef: invalid target", "WeakRef"},
    {"must be positive", "$0 must be positive"},
    {"circular prototype chain", "Cyclic __proto__ value"},
    {"cannot invoke a running generator", "Generator is already running"},
    {"promise self resolution", "Chaining cycle detected for promise #<Promise>"},
    {"invalid property access", "'caller', 'callee', and 'arguments' properties may not be accessed on strict "
                                "mode functions or the arguments objects for calls to them"},

    {"toPrimitive", "Cannot convert object to primitive value"},
    {"cannot convert symbol to *", "Cannot convert a Symbol value to a *"},
    {"cannot convert BigInt to number", "Cannot convert a BigInt value to a number", "*"},
    {"cannot convert BigInt to number", "Cannot mix BigInt and other types, use explicit conversions"},
    {"bigint argument with unary +", "Cannot convert a BigInt value to a number"},
    {"cannot convert to BigInt", "Cannot convert $0 to a BigInt"},
    {"cannot convert to BigInt: not an integer",
     "The number $0 cannot be converted to a BigInt because it is not an integer"},
    {"cannot convert NaN or Infinity to BigInt",
     "The number $0 cannot be converted to a BigInt because it is not an integer"},
    {"invalid BigInt literal", "Cannot convert $0 to a BigInt", "BigInt"},
    {"BigInt division by zero", "Division by zero"},
    {"BigInt negative exponent", "undefined must be positive"},
    {"BigInt is too large*", "Maximum BigInt size exceeded"},
    {"BigInt operands are forbidden for >>>", "BigInts have no unsigned right shift, use >> instead"},
    {"BigInt are forbidden in JSON.stringify", "Do not know how to serialize a BigInt"},

    {"not an object", "Object.defineProperty called on non-object", "defineProperty"},
    {"not an object", "Cannot create proxy with a non-object as target or handler", "Proxy"},
    {"not an object", "Object prototype may only be an Object or null: $1", "setPrototypeOf"},
    {"not an object", "Reflect.ownKeys called on non-object", "ownKeys"},
    {"object prototype may only be an Object or null", "Object prototype may only be an Object or null: $0"},
    {"Property description must be an object", "Property description must be an object: $2", "defineProperty"},
    {"null or undefined are forbidden", "String.prototype.$f called on null or undefined"},
    {"not a Date object", "this is not a Date object."},
    {"Date value is NaN", "Invalid time value"},
    {"empty array", "Reduce of empty array with no initial value"},
    {"empty iterator", "Reduce of a done iterator with no initial value"},
    {"invalid array length", "offset is out of bounds", "set"},
    {"invalid array length", "Invalid array length"},
    {"invalid array index: *", "Invalid index : $0"},
    {"invalid string length", "Invalid string length"},
    {"invalid repeat count", "Invalid count value: $0"},
    {"invalid code point", "Invalid code point $0"},
    {"bad normalization form", "The normalization form should be one of NFC, NFD, NFKC, NFKD."},
    {"invalid number of digits", "toFixed() digits argument must be between 0 and 100", "toFixed"},
    {"invalid number of digits", "toPrecision() argument must be between 1 and 100", "toPrecision"},
    {"invalid number of digits", "toExponential() argument must be between 0 and 100"},
    {"regexp must have the 'g' flag", "String.prototype.$f called with a non-global RegExp argument"},
    {"regexp not supported", "First argument to String.prototype.$f must not be a regular expression"},
    {"invalid regular expression flags", "Invalid flags supplied to RegExp constructor '$1'", "RegExp"},
    {"invalid regular expression flags", "Invalid regular expression flags"},
    {"invalid value used as WeakMap key", "Invalid value used as weak map key"},
    {"invalid value used as WeakSet key", "Invalid value used in weak set"},
    {"expecting %", "URI malformed"},
    {"expecting hex digit", "URI malformed"},
    {"expecting surrogate pair", "URI malformed"},
    {"malformed UTF-8", "URI malformed"},
    {"invalid character", "URI malformed"},

    {"invalid array index", "Invalid array buffer length", "ArrayBuffer"},
    {"invalid array index", "Invalid typed array length: $0", "*Array"},
    {"invalid array index", "Offset is outside the bounds of the DataView", "get*"},
    {"invalid array index", "Offset is outside the bounds of the DataView", "set*"},
    {"out of bound", "Offset is outside the bounds of the DataView"},
    {"invalid array buffer length", "Array buffer allocation failed"},
    {"invalid byteOffset", "Start offset $1 is outside the bounds of the buffer"},
    {"invalid byteLength", "Invalid DataView length $2"},
    {"ArrayBuffer object expected", "First argument to DataView constructor must be an ArrayBuffer", "DataView"},

    {"unexpected token in expression: ''", "Unexpected end of input"},
    {"unexpected token in expression: '*'", "Unexpected token '*'"},
    {"unexpected end of string", "Invalid or unexpected token"},
    {"unexpected end of comment", "Invalid or unexpected token"},
    {"unexpected character", "Invalid or unexpected token"},
    {"invalid number literal", "Invalid or unexpected token"},
    {"unexpected end of regexp", "Invalid regular expression: missing /"},
    {"unexpected line terminator in regexp", "Invalid regular expression: missing /"},
    {"invalid assignment left-hand side", "Invalid left-hand side in assignment"},
    {"missing initializer for variable", "Missing initializer in const declaration"},
    {"return not in a function", "Illegal return statement"},
    {"break must be inside loop or switch", "Illegal break statement"},
    {"continue must be inside loop", "Illegal continue statement: no surrounding iteration statement"},
    {"expecting catch or finally", "Missing catch or finally after try"},
    {"function name expected", "Function statements require a function name"},
    {"invalid keyword: with", "Strict mode code may not include a with statement"},
    {"redeclaration of '*'", "Identifier '*' has already been declared"},
};

/* The text that `*` stands for, or NULL if `pattern` does not fit. */
static const char *fit(const char *pattern, const char *text, int *length)
{
    while (*pattern && *pattern != '*' && *pattern == *text)
        pattern++, text++;
    if (*pattern != '*')
        return *length = 0, *pattern == *text ? text : NULL;
    *length = strlen(text) - strlen(pattern + 1);
    return *length >= 0 && !strcmp(text + *length, pattern + 1) ? text : NULL;
}

static bool is_builtin(JSStackFrame *call) { return call && JS_GetClassID(call->cur_func) == JS_CLASS_C_FUNCTION; }

static JSValueConst argument_of(JSStackFrame *call, int index)
{
    return is_builtin(call) && index < call->arg_count ? call->arg_buf[index] : JS_UNDEFINED;
}

static JSValue v8_message(JSContext *ctx, const char *message)
{
    JSStackFrame *call = ctx->rt->current_stack_frame;
    JSValueConst function = call ? call->cur_func : JS_UNDEFINED;
    for (const Wording *row = wordings; row < endof(wordings); row++) {
        int length, unused;
        const char *matched = fit(row->ours, message, &length);
        if (!matched || (row->builtin && !(is_builtin(call) && fit(row->builtin, show_name(ctx, function), &unused))))
            continue;
        Text text = {0};
        for (const char *next = row->v8; *next;) {
            int plain = strcspn(next, "*$");
            if (plain)
                append(&text, "%.*s", plain, next);
            else if (*next == '*')
                append(&text, "%.*s", length, matched);
            else if (*++next == 'f')
                append(&text, "%s", show_name(ctx, function));
            else
                append(&text, "%s", show(ctx, argument_of(call, *next - '0')));
            next += plain ? plain : 1;
        }
        return JS_NewString(ctx, text.bytes);
    }
    return JS_NewString(ctx, message);
}

static JSValue throw_bad_callback(JSContext *ctx, JSValueConst value)
{
    JSStackFrame *call = ctx->rt->current_stack_frame;
    const char *builtin = is_builtin(call) ? show_name(ctx, call->cur_func) : "";
    if (!strcmp(builtin, "Promise"))
        return JS_ThrowTypeError(ctx, "Promise resolver %s is not a function", show(ctx, value));
    if (!strcmp(builtin, "sort") || !strcmp(builtin, "toSorted"))
        return JS_ThrowTypeError(ctx, "The comparison function must be either a function or undefined: %s",
                                 show(ctx, value));
    return throw_not_callable(ctx, value, "function");
}

static int refuse_write(JSContext *ctx, int flags, JSValueConst object, JSAtom key)
{
    return JS_ThrowTypeErrorOrFalse(ctx, flags, "Cannot assign to read only property '%s' of %s '%s'",
                                    show_key(ctx, key), show_type(ctx, object), show(ctx, object));
}

static int refuse_getter_only(JSContext *ctx, int flags, JSValueConst object, JSAtom key, JSValue value)
{
    JS_FreeValue(ctx, value);
    return JS_ThrowTypeErrorOrFalse(ctx, flags, "Cannot set property %s of %s which has only a getter",
                                    show_key(ctx, key), show(ctx, object));
}

static JSValue throw_bad_view(JSContext *ctx, JSValueConst *argv, int size_log2)
{
    JSArrayBuffer *buffer = JS_VALUE_GET_OBJ(argv[0])->u.array_buffer;
    const char *name = show_name(ctx, ctx->rt->current_stack_frame->cur_func);
    int size = 1 << size_log2;
    double offset = 0;
    if (JS_IsNumber(argv[1]))
        JS_ToFloat64(ctx, &offset, argv[1]);
    if (fmod(offset, size) >= 1)
        return JS_ThrowRangeError(ctx, "start offset of %s should be a multiple of %d", name, size);
    if (!JS_IsUndefined(argv[2]))
        return JS_ThrowRangeError(ctx, "Invalid typed array length: %s", show(ctx, argv[2]));
    if (buffer->byte_length % size)
        return JS_ThrowRangeError(ctx, "byte length of %s should be a multiple of %d", name, size);
    return JS_ThrowRangeError(ctx, "Start offset %s is outside the bounds of the buffer", show(ctx, argv[1]));
}

static void throw_bad_pattern(JSContext *ctx, JSValueConst pattern, JSValueConst flags, const char *reason)
{
    static const Wording reasons[] = {
        {"expecting ')'", "Unterminated group"},
        {"extraneous characters at the end", "Unmatched ')'"},
        {"invalid class range", "Range out of order in character class"},
        {"invalid repetition count", "numbers out of order in {} quantifier"},
        {"invalid group name", "Invalid capture group name"},
        {"duplicate group name", "Duplicate capture group name"},
        {"group name not defined", "Invalid named capture referenced"},
        {"invalid escape sequence in regular expression", "Invalid escape"},
        {"unknown unicode *", "Invalid property name"},
        {"unexpected end", "Unterminated character class"},
    };
    Text text = {0};
    const char *source = show(ctx, pattern);
    int unused;
    append(&text, "%c%s", *reason & ~0x20, reason + 1);
    reason = !strcmp(reason, "unexpected end") && fit("*\\", source, &unused) ? "\\ at end of pattern" : text.bytes;
    for (const Wording *row = reasons; row < endof(reasons); row++)
        if (reason == text.bytes && (*reason | 0x20) == *row->ours && fit(row->ours + 1, reason + 1, &unused))
            reason = row->v8;
    JS_ThrowSyntaxError(ctx, "Invalid regular expression: /%.180s/%s: %s", source,
                        JS_IsUndefined(flags) ? "" : show(ctx, flags), reason);
}

/* Let the guest word the pending error. If it cannot, the engine's words stand. */
static void reword_pending(JSContext *ctx, const char *hook, int argc, JSValueConst *argv)
{
    JSValue error = JS_GetException(ctx), message = call_guest(ctx, hook, argc, argv);
    if (JS_IsString(message))
        JS_DefinePropertyValue(ctx, error, JS_ATOM_message, message, JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
    JS_Throw(ctx, error);
}

static JSValue parse_json(JSContext *ctx, const char *bytes, size_t length, JSONParseRecord *record)
{
    JSValue value = JS_ParseJSON_internal(ctx, bytes, length, "<input>", record);
    JSValueConst error = ctx->rt->current_exception;
    if (!JS_IsException(value) || !JS_IsObject(error) ||
        JS_VALUE_GET_OBJ(error)->shape->proto != JS_VALUE_GET_OBJ(ctx->native_error_proto[JS_SYNTAX_ERROR]))
        return value;
    JSValue text = JS_NewStringLen(ctx, bytes, length);
    if (!JS_IsException(text))
        reword_pending(ctx, "explainBadJson", 1, vc(&text));
    JS_FreeValue(ctx, text);
    return JS_EXCEPTION;
}

static void throw_circular_json(JSContext *ctx, JSValueConst ancestors, JSValueConst repeated)
{
    JS_ThrowTypeError(ctx, "Converting circular structure to JSON");
    JSValueConst arguments[] = {ancestors, repeated};
    reword_pending(ctx, "explainCircularJson", countof(arguments), arguments);
}

static void word_rejections(JSContext *ctx, JSValueConst error)
{
    build_backtrace(ctx, error, JS_UNDEFINED, NULL, 0, 0, JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL);
    JS_DefinePropertyValue(ctx, error, JS_ATOM_message, JS_NewString(ctx, "All promises were rejected"),
                           JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
}

static void word_suppression(JSContext *ctx, JSValueConst error)
{
    reserve_stack(ctx, error);
    JS_DefinePropertyValue(ctx, error, JS_ATOM_message, JS_NewString(ctx, "An error was suppressed during disposal"),
                           JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
}
