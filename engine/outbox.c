/* Standard output that waits for the host to collect it. secure_exec_cli/worker/outbox.py is the other side. */

#include "outbox.h"

#include "codecs.h"

/* Until a run has printed this often, each write crosses on its own. */
#define DIRECT_WRITES 256

/* The host may interrupt at any call or loop, and moves only `start`. */
static struct {
    volatile uint32_t start, end;
    uint8_t bytes[32 << 10];
} outbox;
static uint32_t writes;
static bool is_open;

static bool ask_to_open(JSContext *ctx, JSValueConst native)
{
    outbox.start = outbox.end = 0;
    JSValue call = JS_GetPropertyStr(ctx, native, "call");
    JSValue arguments[] = {JS_NewString(ctx, "stdio.open_outbox"), JS_NewUint32(ctx, (uintptr_t)&outbox)};
    JSValue answer = JS_Call(ctx, call, JS_UNDEFINED, 2, arguments);
    JS_FreeValue(ctx, arguments[0]);
    JS_FreeValue(ctx, call);
    if (!JS_IsException(answer))
        return JS_ToBool(ctx, answer);
    JS_FreeValue(ctx, JS_GetException(ctx)); /* the stack was full: direct writes still work */
    return false;
}

/* False if the text must cross now, which also empties the outbox. */
static JSValue post_output(JSContext *ctx, JSValueConst native, int argc, JSValueConst *argv)
{
    if (!is_open && !(is_open = ++writes == DIRECT_WRITES && ask_to_open(ctx, native)))
        return JS_FALSE;
    int64_t units;
    if (!JS_IsString(argv[0]) || JS_GetLength(ctx, argv[0], &units) || units > sizeof outbox.bytes)
        return JS_FALSE;
    size_t size;
    const char *text = JS_ToCStringLen(ctx, &size, argv[0]);
    if (!text)
        return JS_EXCEPTION;
    if (outbox.start == outbox.end)
        outbox.start = outbox.end = 0;
    uint32_t end = outbox.end;
    bool fits = size <= sizeof outbox.bytes - end;
    if (fits)
        outbox.end = end + utf8_from_wtf8(outbox.bytes + end, size, (const uint8_t *)text, size);
    JS_FreeCString(ctx, text);
    return JS_NewBool(ctx, fits);
}

void close_outbox(void)
{
    if (writes) /* a needless store would cost every run a page */
        writes = is_open = 0;
}

void install_outbox(JSContext *ctx, JSValueConst native)
{
    JS_SetPropertyStr(ctx, native, "postOutput", JS_NewCFunction(ctx, post_output, "postOutput", 1));
}
