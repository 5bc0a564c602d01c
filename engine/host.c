/* The guest's side of the boundary. secure_exec_cli/boundary/wire.py is the other side. */

#include "host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "guest.h"

#define MAX_SLOTS 12

enum { NOTHING, BOOLEAN, NUMBER, TEXT, BYTES, JSON, FAILURE };

typedef struct {
    uint32_t kind;
    uint32_t length;
    double value; /* the number itself, or the address of `length` bytes */
} Slot;

/* The first slot names the op, and receives the answer. An answer that does not fit `inbox` waits for `take`. */
__attribute__((import_module("host"), import_name("call")))
void host_call(Slot *slots, uint32_t count, char *inbox, uint32_t inbox_size);
__attribute__((import_module("host"), import_name("take"))) void host_take(char *destination);

static char inbox[(1 << 16) + 1];

static Slot span(uint32_t kind, const void *data, size_t length)
{
    return (Slot){kind, length, (uintptr_t)data};
}

static double call_for_number(const char *op)
{
    Slot slot = span(TEXT, op, strlen(op));
    host_call(&slot, 1, inbox, 0);
    return slot.value;
}

_Noreturn void host_out_of_memory(void)
{
    call_for_number("process.out_of_memory");
    __builtin_trap();
}

void host_report_call(const char *name, const char *path, int line, int column)
{
    Slot slots[] = {span(TEXT, name, strlen(name)), span(TEXT, path, strlen(path)), {NUMBER, 0, line}, {NUMBER, 0, column}};
    host_call(slots, sizeof slots / sizeof *slots, inbox, 0);
}

/* QuickJS reads the time through these two. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    uint64_t ns = call_for_number("clock.elapsed") * 1e6;
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

int gettimeofday(struct timeval *restrict time, void *restrict zone)
{
    uint64_t us = call_for_number("clock.date") * 1e3;
    *time = (struct timeval){us / 1000000, us % 1000000};
    return 0;
}

static bool pack_text(JSContext *ctx, uint32_t kind, JSValueConst string, Slot *slot)
{
    size_t length;
    const char *text = JS_ToCStringLen(ctx, &length, string);
    if (text)
        *slot = span(kind, text, length);
    return text;
}

static bool is_bytes(JSValueConst value) { return JS_GetTypedArrayType(value) >= 0 || JS_IsArrayBuffer(value); }

static bool pack_bytes(JSContext *ctx, JSValueConst value, Slot *slot)
{
    size_t offset = 0, length = 0, whole;
    bool is_view = !JS_IsArrayBuffer(value);
    JSValue buffer = is_view ? JS_GetTypedArrayBuffer(ctx, value, &offset, &length, NULL) : JS_DupValue(ctx, value);
    if (JS_IsException(buffer))
        return false;
    uint8_t *data = JS_GetArrayBuffer(ctx, &whole, buffer);
    JS_FreeValue(ctx, buffer);
    *slot = span(BYTES, data + offset, is_view ? length : whole);
    return data || !JS_HasException(ctx);
}

static bool pack_plain(JSContext *ctx, JSValueConst value, Slot *slot)
{
    if (JS_IsString(value))
        return pack_text(ctx, TEXT, value, slot);
    if (JS_IsBool(value))
        *slot = (Slot){BOOLEAN, 0, JS_ToBool(ctx, value)};
    else if (JS_IsNumber(value)) {
        slot->kind = NUMBER;
        JS_ToFloat64(ctx, &slot->value, value);
    } else if (!JS_IsUndefined(value) && !JS_IsNull(value)) {
        JSValue json = JS_JSONStringify(ctx, value, JS_UNDEFINED, JS_UNDEFINED);
        bool packed = !JS_IsException(json) && pack_text(ctx, JSON, json, slot);
        JS_FreeValue(ctx, json);
        return packed;
    }
    return true;
}

static JSValue unpack_span(JSContext *ctx, uint32_t kind, char *data, size_t length)
{
    if (kind == BYTES)
        return JS_NewUint8ArrayCopy(ctx, (uint8_t *)data, length);
    if (kind == TEXT)
        return JS_NewStringLen(ctx, data, length);
    data[length] = '\0';
    JSValue parsed = JS_ParseJSON(ctx, data, length, "<host>");
    if (kind == JSON || JS_IsException(parsed))
        return parsed;
    JSValue error = call_guest(ctx, "createOpError", 1, &parsed);
    JS_FreeValue(ctx, parsed);
    return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

static JSValue unpack(JSContext *ctx, Slot answer)
{
    switch (answer.kind) {
    case NOTHING:
        return JS_NULL;
    case BOOLEAN:
        return JS_NewBool(ctx, answer.value != 0);
    case NUMBER:
        return JS_NewNumber(ctx, answer.value);
    }
    if (answer.length < sizeof inbox)
        return unpack_span(ctx, answer.kind, inbox, answer.length);
    if (answer.kind == BYTES) {
        /* Straight into its final place, so that a large answer is not held twice. */
        JSValue length = JS_NewUint32(ctx, answer.length);
        JSValue bytes = JS_NewTypedArray(ctx, 1, &length, JS_TYPED_ARRAY_UINT8);
        size_t size;
        if (!JS_IsException(bytes))
            host_take((char *)JS_GetUint8Array(ctx, &size, bytes));
        return bytes;
    }
    char *data = malloc((size_t)answer.length + 1);
    host_take(data);
    JSValue value = unpack_span(ctx, answer.kind, data, answer.length);
    free(data);
    return value;
}

static JSValue call(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    Slot slots[MAX_SLOTS] = {0};
    if (argc < 1 || argc > MAX_SLOTS)
        return JS_ThrowTypeError(ctx, "an op takes a name and up to %d arguments", MAX_SLOTS - 1);

    /* Bytes go last: a toJSON method could detach a buffer whose address we already held. */
    bool packed = true;
    for (int i = 0; packed && i < argc; i++)
        packed = is_bytes(argv[i]) || pack_plain(ctx, argv[i], &slots[i]);
    for (int i = 0; packed && i < argc; i++)
        packed = !is_bytes(argv[i]) || pack_bytes(ctx, argv[i], &slots[i]);

    Slot name = slots[0];
    if (packed)
        host_call(slots, argc, inbox, sizeof inbox - 1);
    Slot answer = slots[0];
    slots[0] = name;
    for (int i = 0; i < argc; i++)
        if (slots[i].kind == TEXT || slots[i].kind == JSON)
            JS_FreeCString(ctx, (const char *)(uintptr_t)slots[i].value);
    return packed ? unpack(ctx, answer) : JS_EXCEPTION;
}

static JSValue now(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewFloat64(ctx, call_for_number("clock.elapsed"));
}

static JSValue time_origin(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewFloat64(ctx, call_for_number("clock.origin"));
}

static JSValue pass_for_undefined(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    JS_SetIsHTMLDDA(ctx, argv[0]);
    return JS_DupValue(ctx, argv[0]);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("call", 1, call),
    JS_CFUNC_DEF("now", 0, now),
    JS_CFUNC_DEF("timeOrigin", 0, time_origin),
    JS_CFUNC_DEF("passForUndefined", 1, pass_for_undefined),
};

void install_host(JSContext *ctx, JSValueConst native)
{
    JS_SetPropertyFunctionList(ctx, native, functions, sizeof functions / sizeof *functions);
}
