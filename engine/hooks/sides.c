/* A candidate and its tests share a VM. This says whose code is running, and tells the guest when that matters.

   All of it is idle until guest/testing/ turns it on. */

static bool guards_built_ins, watches_promises;
/* Its keys are the globals that are guarded. A snippet's own, which a loop may write to, are not. */
static JSObject *guarded_globals;
/* The frame that is calling a function which the tests did not bind. Bound functions have no frame of their own. */
static JSStackFrame *calling_foreign_bound;

static void set_side(JSValueConst value, int side)
{
    if (JS_VALUE_GET_TAG(value) != JS_TAG_FUNCTION_BYTECODE)
        return;
    JSFunctionBytecode *function = JS_VALUE_GET_PTR(value);
    function->side = side;
    for (int i = 0; i < function->cpool_count; i++)
        set_side(function->cpool[i], side);
}

static int side_of(JSValueConst function)
{
    JSFunctionBytecode *code = JS_GetFunctionBytecode(function);
    return code ? code->side : NEITHER;
}

static bool acts_for_tests(JSValueConst function)
{
    return side_of(function) == TESTS || side_of(function) == FRAMEWORK;
}

/* The engine's functions and Node's act for whoever called them. */
static int calling_side(JSContext *ctx)
{
    for (JSStackFrame *frame = ctx->rt->current_stack_frame; frame; frame = frame->prev_frame) {
        if (side_of(frame->cur_func) == CANDIDATE)
            return CANDIDATE;
        if (frame == calling_foreign_bound)
            break;
        if (acts_for_tests(frame->cur_func))
            return TESTS;
    }
    return NEITHER;
}

static void note_bound(JSContext *ctx, JSObject *bound)
{
    bound->is_foreign = guards_built_ins && calling_side(ctx) != TESTS;
}

/* Otherwise `Object.assign.bind(null, JSON, fakes)` would act for the tests that called it. */
static JSValue call_foreign_bound(JSContext *ctx, JSValueConst function, JSValueConst self, int argc, JSValueConst *argv)
{
    JSStackFrame *outer = calling_foreign_bound;
    calling_foreign_bound = ctx->rt->current_stack_frame;
    JSValue result = JS_Call(ctx, function, self, argc, argv);
    calling_foreign_bound = outer;
    return result;
}

/* The object that a change to `key` of a guarded one is to be made to. The guest keeps it alive. */
static JSValue target_of_change(JSContext *ctx, JSValueConst object, JSAtom key)
{
    JSObject *global = JS_VALUE_GET_OBJ(ctx->global_obj);
    if (!guards_built_ins || (JS_VALUE_GET_OBJ(object) == global && key && !find_own_property1(guarded_globals, key)))
        return object;
    JSValue arguments[] = {object, key ? JS_AtomToValue(ctx, key) : JS_UNDEFINED, js_int32(calling_side(ctx))};
    guards_built_ins = false;
    JSValue target = call_guest(ctx, "divertChange", countof(arguments), vc(arguments));
    guards_built_ins = true;
    JS_FreeValue(ctx, arguments[1]);
    JS_FreeValue(ctx, target);
    return target;
}

/* `Promise.race` and `Promise.any` leave their losers waiting on purpose. */
static bool is_racing(JSObject *function)
{
    if (function->class_id != JS_CLASS_C_FUNCTION)
        return false;
    JSCFunctionType called = function->u.cfunc.c_function;
    return called.generic == js_promise_race ||
           (called.generic_magic == js_promise_all && function->u.cfunc.magic == PROMISE_MAGIC_any);
}

static void tell_guest(JSContext *ctx, const char *hook, JSValueConst value)
{
    JSValue result = call_guest(ctx, hook, 1, &value);
    JS_FreeValue(ctx, JS_IsException(result) ? JS_GetException(ctx) : result);
}

static void note_then(JSContext *ctx, JSValueConst promise)
{
    JSStackFrame *frame = watches_promises ? ctx->rt->current_stack_frame : NULL;
    while (frame && !JS_GetFunctionBytecode(frame->cur_func) && !is_racing(JS_VALUE_GET_OBJ(frame->cur_func)))
        frame = frame->prev_frame;
    if (frame && acts_for_tests(frame->cur_func))
        tell_guest(ctx, "watchPromise", promise);
}

static void note_async_call(JSContext *ctx, JSValueConst function, JSValueConst promise)
{
    if (watches_promises && acts_for_tests(function) && calling_side(ctx) != CANDIDATE)
        tell_guest(ctx, "watchPromise", promise);
}

static void note_settled(JSContext *ctx, JSValueConst promise)
{
    if (JS_VALUE_GET_OBJ(promise)->is_foreign && JS_PromiseState(ctx, promise) == JS_PROMISE_REJECTED)
        tell_guest(ctx, "candidateCatches", JS_VALUE_GET_OBJ(promise)->u.promise_data->promise_result);
}

/* A promise that the candidate waits for gives it the reason, to swallow if it likes. */
static void note_waiting(JSContext *ctx, JSValueConst promise, JSValueConst handler)
{
    if (!guards_built_ins)
        return;
    JSAsyncFunctionData *awaiting = JS_GetOpaque(handler, JS_CLASS_ASYNC_FUNCTION_RESOLVE);
    if ((awaiting ? side_of(awaiting->func_state.frame.cur_func) : calling_side(ctx)) == CANDIDATE) {
        JS_VALUE_GET_OBJ(promise)->is_foreign = true;
        note_settled(ctx, promise);
    }
}

NATIVE(get_calling_side) { return js_int32(calling_side(ctx)); }

NATIVE(is_of_tests) { return js_bool(acts_for_tests(argv[0])); }

NATIVE(is_called_by_tests)
{
    JSStackFrame *caller = ctx->rt->current_stack_frame->prev_frame->prev_frame;
    return js_bool(caller && side_of(caller->cur_func) == TESTS);
}

NATIVE(is_under_candidate)
{
    JSStackFrame *frame = ctx->rt->current_stack_frame;
    while (frame && side_of(frame->cur_func) != CANDIDATE)
        frame = frame->prev_frame;
    return js_bool(frame != NULL);
}

NATIVE(mark_side)
{
    JSModuleDef *module = JS_IsString(argv[0]) ? module_named(ctx, argv[0]) : NULL;
    JSValueConst code = module ? module->func_obj : JS_MKPTR(JS_TAG_FUNCTION_BYTECODE, JS_GetFunctionBytecode(argv[0]));
    set_side(code, JS_VALUE_GET_INT(argv[1]));
    return JS_UNDEFINED;
}

NATIVE(guard_object)
{
    JS_VALUE_GET_OBJ(argv[0])->is_guarded = true;
    return JS_UNDEFINED;
}

NATIVE(start_guarding)
{
    guarded_globals = JS_VALUE_GET_OBJ(js_dup(argv[0]));
    guards_built_ins = true;
    return JS_UNDEFINED;
}

NATIVE(watch_promises)
{
    watches_promises = JS_ToBool(ctx, argv[0]);
    return JS_UNDEFINED;
}

NATIVE(is_promise_handled)
{
    JSPromiseData *promise = JS_GetOpaque(argv[0], JS_CLASS_PROMISE);
    return js_bool(promise && promise->is_handled);
}

static const JSCFunctionListEntry side_functions[] = {
    JS_CFUNC_DEF("callingSide", 0, get_calling_side),
    JS_CFUNC_DEF("isOfTests", 1, is_of_tests),
    JS_CFUNC_DEF("isCalledByTests", 0, is_called_by_tests),
    JS_CFUNC_DEF("isUnderCandidate", 0, is_under_candidate),
    JS_CFUNC_DEF("markSide", 2, mark_side),
    JS_CFUNC_DEF("guard", 1, guard_object),
    JS_CFUNC_DEF("startGuarding", 1, start_guarding),
    JS_CFUNC_DEF("watchPromises", 1, watch_promises),
    JS_CFUNC_DEF("isPromiseHandled", 1, is_promise_handled),
};
