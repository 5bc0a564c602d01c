/* QuickJS frees an object with its last reference. V8 waits for a collection, and both programs and Node's
   own library count on that, so the target of a WeakRef or a FinalizationRegistry waits here too. */

/* The Set of what WeakRefs have made or given since the microtasks last ran out. */
static JSValue kept_targets;

/* Only the cycle collector can free an array that holds itself. */
static void keep_until_collection(JSContext *ctx, JSValueConst value)
{
    JSValue cycle = JS_NewArray(ctx);
    if (JS_IsException(cycle))
        return;
    JS_DefinePropertyValueUint32(ctx, cycle, 0, js_dup(value), JS_PROP_C_W_E);
    JS_DefinePropertyValueUint32(ctx, cycle, 1, js_dup(cycle), JS_PROP_C_W_E);
    JS_FreeValue(ctx, cycle);
}

/* ECMAScript's AddToKeptObjects. */
static void keep_during_job(JSContext *ctx, JSValueConst target)
{
    if (!JS_IsObject(kept_targets))
        kept_targets = js_map_constructor(ctx, JS_UNDEFINED, 0, NULL, MAGIC_SET);
    if (JS_IsObject(kept_targets))
        JS_FreeValue(ctx, js_map_set(ctx, kept_targets, 1, &target, MAGIC_SET));
}

static void release_kept_targets(JSContext *ctx)
{
    if (!JS_IsObject(kept_targets))
        return;
    keep_until_collection(ctx, kept_targets);
    set_value(ctx, &kept_targets, JS_UNDEFINED);
}
