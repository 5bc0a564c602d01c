/* Microtasks, rejected promises, and the context that AsyncLocalStorage carries across them. */

static JSValue async_context;

NATIVE(get_async_context) { return js_dup(async_context); }

NATIVE(set_async_context)
{
    set_value(ctx, &async_context, js_dup(argv[0]));
    return JS_UNDEFINED;
}

static JSValue call_in_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic,
                               JSValueConst *bound)
{
    set_value(ctx, &async_context, js_dup(bound[1]));
    return JS_Call(ctx, bound[0], self, argc, argv);
}

/* Code that uses no AsyncLocalStorage pays one comparison for each `then` or `await`. */
static JSValue with_async_context(JSContext *ctx, JSValueConst handler)
{
    if (JS_IsUndefined(async_context) || JS_IsUndefined(handler))
        return js_dup(handler);
    JSValueConst bound[] = {handler, async_context};
    return JS_NewCFunctionData(ctx, call_in_context, 1, 0, countof(bound), bound);
}

NATIVE(run_microtasks)
{
    JSValue outer = async_context;
    JSContext *job_context;
    int status;
    do {
        async_context = JS_UNDEFINED;
        status = JS_ExecutePendingJob(ctx->rt, &job_context);
        JS_FreeValue(ctx, async_context);
    } while (status > 0);
    async_context = outer;
    release_kept_targets(ctx);
    return status < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

static JSValue call_job(JSContext *ctx, int argc, JSValueConst *argv)
{
    return JS_Call(ctx, argv[0], JS_UNDEFINED, 0, NULL);
}

NATIVE(enqueue_microtask) { return JS_EnqueueJob(ctx, call_job, 1, argv) ? JS_EXCEPTION : JS_UNDEFINED; }

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool is_handled, void *opaque)
{
    /* The hook must run even when the rejection is a stack overflow, so it may use the stack's reserve. */
    JSRuntime *runtime = ctx->rt;
    uintptr_t limit = runtime->stack_limit;
    runtime->stack_limit = (runtime->stack_top - runtime->stack_size) - (256 << 10);
    JSValueConst arguments[] = {promise, reason, js_bool(is_handled)};
    JSValue result = call_guest(ctx, "trackRejection", countof(arguments), arguments);
    JS_FreeValue(ctx, JS_IsException(result) ? JS_GetException(ctx) : result);
    runtime->stack_limit = limit;
}

static const JSCFunctionListEntry job_functions[] = {
    JS_CFUNC_DEF("getAsyncContext", 0, get_async_context),
    JS_CFUNC_DEF("setAsyncContext", 1, set_async_context),
    JS_CFUNC_DEF("runMicrotasks", 0, run_microtasks),
    JS_CFUNC_DEF("enqueueMicrotask", 1, enqueue_microtask),
};

static void install_jobs(JSContext *ctx, JSValueConst native)
{
    async_context = JS_UNDEFINED;
    JS_SetHostPromiseRejectionTracker(ctx->rt, track_rejection, NULL);
    INSTALL(job_functions);
}
