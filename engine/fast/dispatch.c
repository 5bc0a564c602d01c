/* The functions that dispatch.toml replaces. */

/* Epochs stop a run, so QuickJS need not count down to a handler that we never set. */
static inline int js_poll_interrupts(JSContext *ctx) { return 0; }

/* QuickJS's own is too large for the compiler to inline. */
__attribute__((always_inline)) void JS_FreeValue(JSContext *ctx, JSValue value)
{
    if (JS_VALUE_HAS_REF_COUNT(value) && unlikely(--JS_REF_COUNT(JS_VALUE_GET_PTR(value)) <= 0))
        js_free_value_rt(ctx->rt, value);
}
