/* The comparators that v8_compat/sort.c need not call. */

/* 1 for `(a, b) => a - b` and -1 for `(a, b) => b - a`, which need no call to compare two numbers. Otherwise 0. */
static int direction_of(JSValueConst comparator)
{
    static const uint8_t rising[] = {OP_get_arg0, OP_get_arg1, OP_sub, OP_return};
    static const uint8_t falling[] = {OP_get_arg1, OP_get_arg0, OP_sub, OP_return};
    if (JS_GetClassID(comparator) != JS_CLASS_BYTECODE_FUNCTION)
        return 0;
    JSFunctionBytecode *code = JS_VALUE_GET_OBJ(comparator)->u.func.function_bytecode;
    if (code->byte_code_len != sizeof rising)
        return 0;
    return !memcmp(code->byte_code_buf, rising, sizeof rising) - !memcmp(code->byte_code_buf, falling, sizeof falling);
}
