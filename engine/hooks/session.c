/* The calls of a session. Each is a module, and they share the cells of their top-level variables. */

static void use_cell(JSContext *ctx, JSVarRef **slot, JSVarRef *cell)
{
    JS_REF_COUNT(cell)++;
    free_var_ref(ctx->rt, *slot);
    *slot = cell;
}

/* An import's cell belongs to the module that exports it, so a new declaration must not take it over. */
static void adopt_cells(JSContext *ctx, JSObject *body, JSObject *scope)
{
    JSFunctionBytecode *code = body->u.func.function_bytecode;
    for (int i = 0; i < code->closure_var_count; i++) {
        JSClosureVar *variable = &code->closure_var[i];
        JSProperty *property;
        JSShapeProperty *known = find_own_property(&property, scope, variable->var_name);
        if (known && variable->closure_type == JS_CLOSURE_MODULE_DECL &&
            (variable->var_idx == INHERITED || (known->flags & JS_PROP_WRITABLE)))
            use_cell(ctx, &body->u.func.var_refs[i], property->u.var_ref);
    }
}

static JSValue publish_cells(JSContext *ctx, JSObject *body, JSObject *scope, bool may_be_declared_again)
{
    JSFunctionBytecode *code = body->u.func.function_bytecode;
    JSValue declared = JS_NewArray(ctx);
    for (int i = 0, count = 0; i < code->closure_var_count; i++) {
        JSClosureVar *variable = &code->closure_var[i];
        if (variable->var_idx == INHERITED || variable->var_name == JS_ATOM__default_)
            continue;
        if (!may_be_declared_again && find_own_property1(scope, variable->var_name))
            continue;
        int flags = may_be_declared_again && variable->closure_type == JS_CLOSURE_MODULE_DECL ? JS_PROP_WRITABLE : 0;
        delete_property(ctx, scope, variable->var_name);
        JSProperty *property = add_property(ctx, scope, variable->var_name, flags | JS_PROP_CONFIGURABLE | JS_PROP_VARREF);
        if (!property)
            return JS_EXCEPTION;
        property->u.var_ref = NULL;
        use_cell(ctx, &property->u.var_ref, body->u.func.var_refs[i]);
        JSValue fields[] = {JS_AtomToString(ctx, variable->var_name), js_bool(variable->is_const)};
        JS_DefinePropertyValueUint32(ctx, declared, count++, JS_NewArrayFrom(ctx, countof(fields), fields), JS_PROP_C_W_E);
    }
    return declared;
}

/* A module's body only hoists its functions when `this` is truthy, which in sloppy mode it always is. */
static void finish_hoisting(JSFunctionBytecode *code)
{
    uint8_t *at = code->byte_code_buf, *last = at + code->byte_code_len - 1;
    for (; at < last; at += short_opcode_info(*at).size) {
        if (at[0] == OP_push_this && (at[1] == OP_if_false || at[1] == OP_if_false8)) {
            at[0] = OP_push_false;
            return;
        }
    }
}

NATIVE(link_call)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    if (!module || js_create_module_function(ctx, module) < 0)
        return JS_EXCEPTION;
    JSObject *body = JS_VALUE_GET_OBJ(module->func_obj), *scope = JS_VALUE_GET_OBJ(argv[1]);
    adopt_cells(ctx, body, scope);
    if (js_link_module(ctx, module) < 0)
        return JS_EXCEPTION;
    finish_hoisting(body->u.func.function_bytecode);
    return publish_cells(ctx, body, scope, true);
}

/* For tests, which inherit the variables of a candidate but never take one over. A name that the scope has stays. */
NATIVE(share_variables)
{
    JSModuleDef *module = JS_IsString(argv[0]) ? module_named(ctx, argv[0]) : NULL;
    JSValueConst owner = module ? module->func_obj : argv[0];
    if (!JS_GetFunctionBytecode(owner))
        return JS_ThrowTypeError(ctx, "not a function");
    return publish_cells(ctx, JS_VALUE_GET_OBJ(owner), JS_VALUE_GET_OBJ(argv[1]), false);
}

/* One that has not settled is still known to a promise, or to a module that it waits for. */
NATIVE(release_call)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    if (!module)
        return JS_EXCEPTION;
    bool is_settled = module->status == JS_MODULE_STATUS_EVALUATED && module->pending_async_dependencies == 0;
    if (is_settled || module->status == JS_MODULE_STATUS_UNLINKED)
        js_free_module_def(ctx, module);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry session_functions[] = {
    JS_CFUNC_DEF("linkCall", 2, link_call),
    JS_CFUNC_DEF("shareVariables", 2, share_variables),
    JS_CFUNC_DEF("releaseCall", 1, release_call),
};
