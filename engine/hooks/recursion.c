/* The depth of native recursion.

   WebAssembly has two stacks. QuickJS can measure only the one in memory, which holds the variables whose address
   is taken. A function that has none recurses on the machine's stack alone, and overflowing that is a trap. So each
   function that checks also takes some of the stack in memory, which then always runs out first. */

/* 4 MiB of these make 32,768 frames, and each may take 2 KiB of the 64 MiB that the host gives the other stack. */
#define LEAST_FRAME_BYTES 128
/* The parser must stop before the tokenizer would: when that fails during a look ahead, the error is lost. */
#define ROOM_FOR_TOKENS 4096

INLINE bool lacks_stack(JSRuntime *runtime, size_t wanted_bytes)
{
    return unlikely(js_get_stack_pointer() - wanted_bytes < runtime->stack_limit);
}

INLINE bool js_check_stack_overflow(JSRuntime *runtime, size_t wanted_bytes)
{
    char ballast[LEAST_FRAME_BYTES];
    __asm__ volatile("" : : "r"(ballast));
    return lacks_stack(runtime, wanted_bytes);
}

INLINE bool throw_if_too_deep(JSContext *ctx)
{
    if (!js_check_stack_overflow(ctx->rt, ROOM_FOR_TOKENS))
        return false;
    JS_ThrowStackOverflow(ctx);
    return true;
}

/* JS_FreeValueRT, but a symbol waits for the one that is being freed. QuickJS has such a queue only for objects. */
static void release_in_turn(JSRuntime *runtime, JSValue value)
{
    static DynBuf waiting;
    static bool is_releasing;
    if (!JS_IsSymbol(value))
        return JS_FreeValueRT(runtime, value);
    if (is_releasing)
        return (void)dbuf_put(&waiting, (uint8_t *)&value, sizeof value);
    is_releasing = true;
    dbuf_init(&waiting);
    JS_FreeValueRT(runtime, value);
    while (waiting.size) {
        waiting.size -= sizeof value;
        JS_FreeValueRT(runtime, *(JSValue *)(waiting.buf + waiting.size));
    }
    dbuf_free(&waiting);
    is_releasing = false;
}
