/* The VM's exports: `boot` and `freeze` make the snapshot, a run calls `run`, and `where` follows a limit. */

#include <stdlib.h>

#include "guest.h"
#include "heap.h"
#include "host.h"
#include "internals.h"
#include "outbox.h"

#define EXPORT(name) __attribute__((export_name(#name)))

/* Of the 5 MiB that the linker reserves. It gives about as many frames as Node does. */
#define JS_STACK_BYTES (4 << 20)

void install_bytes(JSContext *ctx, JSValueConst native);
void install_collate(JSContext *ctx, JSValueConst native);

static JSContext *context;
static JSValue native, hooks;

JSValue guest_hook(JSContext *ctx, const char *name) { return JS_GetPropertyStr(ctx, hooks, name); }

JSValue call_guest(JSContext *ctx, const char *hook, int argc, JSValueConst *argv)
{
    JSValue function = guest_hook(ctx, hook);
    JSValue result = JS_Call(ctx, function, JS_UNDEFINED, argc, argv);
    JS_FreeValue(ctx, function);
    return result;
}

/* The host reports an error of the runtime itself, and does not return. */
static void check(JSValue result)
{
    if (!JS_IsException(result))
        return JS_FreeValue(context, result);
    JSValue error = JS_GetException(context);
    JSValue arguments[] = {
        JS_NewString(context, "process.crash"),
        JS_ToString(context, error),
        JS_ToString(context, JS_GetPropertyStr(context, error, "stack")),
    };
    JS_Call(context, JS_GetPropertyStr(context, native, "call"), JS_UNDEFINED, 3, arguments);
    abort();
}

EXPORT(boot) void boot(void)
{
    JSRuntime *runtime = JS_NewRuntime();
    JS_SetMaxStackSize(runtime, JS_STACK_BYTES);
    JSContext *ctx = context = JS_NewContext(runtime);

    native = JS_NewObjectProto(ctx, JS_NULL);
    hooks = JS_NewObjectProto(ctx, JS_NULL);
    JS_SetPropertyStr(ctx, native, "hooks", JS_DupValue(ctx, hooks));
    install_host(ctx, native);
    install_outbox(ctx, native);
    install_bytes(ctx, native);
    install_collate(ctx, native);
    install_internals(ctx, native);

    static const char loader[] = "(native) => native.compileBuiltin(native.call('build.guest'), "
                                 "'node:internal/secure-exec', ['__native'])(native)";
    JSValue load = JS_Eval(ctx, loader, sizeof loader - 1, "node:internal/boot", JS_EVAL_TYPE_GLOBAL);
    check(JS_Call(ctx, load, JS_UNDEFINED, 1, &native));
}

EXPORT(freeze) void freeze(void)
{
    freeze_objects(context);
    heap_freeze();
}

static __attribute__((noinline)) void run_guest(int64_t random_seed, int64_t memory_limit)
{
    close_outbox();
    prepare_run(context, random_seed, memory_limit);
    check(call_guest(context, "run", 0, NULL));
}

/* `memory_limit` only paces the garbage collector. The host enforces it. */
EXPORT(run) void run(int64_t random_seed, int64_t memory_limit)
{
    /* The stack pointer is the VM's only state outside its memory, and a trap leaves it anywhere. */
    __asm__ volatile(".globaltype __stack_pointer, i32\n"
                     "i32.const __stack_high\n"
                     "global.set __stack_pointer" ::: "memory");
    run_guest(random_seed, memory_limit);
}

/* This leaves the stack pointer where the trap did, below the frames that it reads. */
EXPORT(where) void where(void) { report_calls(context); }
