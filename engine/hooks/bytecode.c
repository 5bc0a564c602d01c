/* Compiled modules as bytes, for the host's cache. A VM that only compiles writes them, and a run reads them.

   QuickJS gives each function a copy of its text, nested functions included. The bytes hold only its place in the file,
   and reading makes the copy. To share one copy of the file would keep its comments and source map alive, and a run
   that fits its memory limit by parsing must fit it here. */

static bool is_precompiling;
static struct {
    const char *text;
    uint32_t length;
} reading;

/* What the parser keeps of a function's text. */
static char *keep_source(JSContext *ctx, const char *start, size_t length)
{
    if (!is_precompiling)
        return js_strndup(ctx, start, length);
    uint32_t offset = start - parsing.text;
    return js_strndup(ctx, (const char *)&offset, sizeof offset);
}

static int read_source_place(BCReaderState *reader, JSFunctionBytecode *function)
{
    uint32_t offset;
    if (bc_get_u32(reader, &offset))
        return -1;
    if (offset > reading.length || function->source_len > reading.length - offset)
        return bc_read_error_end(reader);
    function->source = js_strndup(reader->ctx, reading.text + offset, function->source_len);
    return function->source ? 0 : -1;
}

NATIVE(start_precompiling)
{
    is_precompiling = true;
    return JS_UNDEFINED;
}

NATIVE(write_bytecode)
{
    JSModuleDef *module = JS_IsString(argv[0]) ? module_named(ctx, argv[0]) : NULL;
    JSValueConst code = module ? JS_MKPTR(JS_TAG_MODULE, module)
                               : JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, JS_GetFunctionBytecode(argv[0]));
    size_t size;
    uint8_t *bytes = JS_WriteObject(ctx, &size, code, JS_WRITE_OBJ_BYTECODE);
    if (!bytes)
        return JS_EXCEPTION;
    put_u32(bytes + 1, UINT32_MAX); /* no checksum: the host has a better one */
    JSValue copy = JS_NewUint8ArrayCopy(ctx, bytes, size);
    js_free(ctx, bytes);
    return copy;
}

/* Loading is mostly looking up names, and each that shares a bucket is a miss of the processor's cache. The larger table
   takes about half a megabyte, so a run with little memory goes without. */
NATIVE(spread_names)
{
    JSRuntime *runtime = ctx->rt;
    int size = runtime->atom_hash_size;
    while (size < 4 * runtime->atom_count)
        size *= 2;
    if (size > 2 * runtime->atom_hash_size && size * sizeof(uint32_t) < memory_limit_bytes / 128)
        JS_ResizeAtomHash(runtime, size);
    return JS_UNDEFINED;
}

/* Its argument holds the length of the file's text, that text, and what `write_bytecode` gave. */
NATIVE(read_bytecode)
{
    size_t size;
    const uint8_t *bytes = JS_GetUint8Array(ctx, &size, argv[0]);
    if (!bytes)
        return JS_EXCEPTION;
    reading.length = get_u32(bytes);
    reading.text = (const char *)bytes + sizeof reading.length;
    size_t start = sizeof reading.length + reading.length;
    JSValue code = JS_ReadObject(ctx, bytes + start, size - start, JS_READ_OBJ_BYTECODE);
    if (JS_VALUE_GET_TAG(code) == JS_TAG_MODULE)
        return JS_GetImportMeta(ctx, JS_VALUE_GET_PTR(code));
    return JS_IsException(code) ? code : js_closure(ctx, code, NULL, NULL);
}

static const JSCFunctionListEntry bytecode_functions[] = {
    JS_CFUNC_DEF("startPrecompiling", 0, start_precompiling),
    JS_CFUNC_DEF("writeBytecode", 1, write_bytecode),
    JS_CFUNC_DEF("spreadNames", 0, spread_names),
    JS_CFUNC_DEF("readBytecode", 1, read_bytecode),
};
