/* Which of some names a source spells. Every `eval` asks, and a regular expression made a fresh VM 8% slower. */

#define LONGEST_SOUGHT_WORD 32

static inline bool is_word_unit(uint32_t unit) { return unit < 128 && lre_js_is_ident_next(unit); }

/* guest/core/native.ts describes it. */
NATIVE(find_words)
{
    JSValue flat = JS_ToString(ctx, argv[0]), found = JS_UNDEFINED;
    if (JS_IsException(flat))
        return flat;
    JSString *text = JS_VALUE_GET_STRING(flat);
    char word[LONGEST_SOUGHT_WORD];
    for (uint32_t at = 0, length = 0; at <= text->len; at++) {
        uint32_t unit = at < text->len ? string_get(text, at) : ' ';
        if (is_word_unit(unit)) {
            word[length++ % sizeof word] = unit;
            continue;
        }
        bool may_be_sought = length > 1 && length <= sizeof word && !is_digit(word[0]);
        JSAtom atom = may_be_sought ? __JS_FindAtom(ctx->rt, word, length, JS_ATOM_TYPE_STRING) : JS_ATOM_NULL;
        if (atom != JS_ATOM_NULL && find_own_property1(JS_VALUE_GET_OBJ(argv[1]), atom)) {
            found = JS_IsUndefined(found) ? JS_NewObjectProto(ctx, JS_NULL) : found;
            JS_DefinePropertyValue(ctx, found, atom, JS_TRUE, JS_PROP_C_W_E);
        }
        JS_FreeAtom(ctx, atom);
        length = 0;
    }
    JS_FreeValue(ctx, flat);
    return found;
}

static const JSCFunctionListEntry word_functions[] = {
    JS_CFUNC_DEF("findWords", 2, find_words),
};
