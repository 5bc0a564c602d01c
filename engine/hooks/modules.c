/* ES modules, known by name. The guest defines each one, and binds its requests to others. */

/* Each bucket is a chain, newest first. */
static JSModuleDef **bucket_of(JSAtom name)
{
    static JSModuleDef *buckets[509];
    return &buckets[name % countof(buckets)];
}

static void index_module(JSModuleDef *module)
{
    JSModuleDef **bucket = bucket_of(module->module_name);
    module->next_in_bucket = *bucket;
    *bucket = module;
}

static void unindex_module(JSModuleDef *module)
{
    JSModuleDef **link = bucket_of(module->module_name);
    while (*link != module)
        link = &(*link)->next_in_bucket;
    *link = module->next_in_bucket;
}

static JSModuleDef *find_module(JSContext *ctx, JSAtom name)
{
    for (JSModuleDef *module = *bucket_of(name); module; module = module->next_in_bucket) {
        if (module->module_name == name)
            return module;
    }
    JS_ThrowReferenceError(ctx, "the module was not defined");
    return NULL;
}

static JSModuleDef *module_named(JSContext *ctx, JSValueConst name)
{
    JSAtom atom = JS_ValueToAtom(ctx, name);
    JSModuleDef *module = find_module(ctx, atom);
    JS_FreeAtom(ctx, atom);
    return module;
}

static char *resolve_import(JSContext *ctx, const char *importer, const char *specifier, JSValueConst attributes,
                            void *opaque)
{
    JSValue arguments[] = {JS_NewString(ctx, specifier), JS_NewString(ctx, importer), attributes};
    JSValue name = call_guest(ctx, "resolveImport", countof(arguments), vc(arguments));
    const char *text = JS_IsException(name) ? NULL : JS_ToCString(ctx, name);
    char *copy = text ? js_strdup(ctx, text) : NULL;
    JS_FreeCString(ctx, text);
    JS_FreeValue(ctx, name);
    JS_FreeValue(ctx, arguments[0]);
    JS_FreeValue(ctx, arguments[1]);
    return copy;
}

static JSModuleDef *load_import(JSContext *ctx, const char *name, void *opaque, JSValueConst attributes)
{
    JSAtom atom = JS_NewAtom(ctx, name);
    JSModuleDef *module = find_module(ctx, atom);
    JS_FreeAtom(ctx, atom);
    return module;
}

NATIVE(define_module)
{
    JSModuleDef *module = js_new_module_def(ctx, JS_ValueToAtom(ctx, argv[1]));
    JSValue bytecode = compile_body(ctx, argv[0], argv[1], module, argv[3], JS_VALUE_GET_INT(argv[2]));
    if (JS_IsException(bytecode)) {
        js_free_module_def(ctx, module);
        return bytecode;
    }
    module->func_obj = bytecode;
    return JS_GetImportMeta(ctx, module);
}

static int fill_synthetic_module(JSContext *ctx, JSModuleDef *module)
{
    JSValue values = JS_Call(ctx, module->private_value, JS_UNDEFINED, 0, NULL);
    if (JS_IsException(values))
        return -1;
    for (int i = 0; i < module->export_entries_count; i++)
        set_value(ctx, module->export_entries[i].u.local.var_ref->pvalue, JS_GetPropertyUint32(ctx, values, i));
    JS_FreeValue(ctx, values);
    return 0;
}

NATIVE(define_synthetic_module)
{
    int64_t count;
    if (JS_GetLength(ctx, argv[1], &count))
        return JS_EXCEPTION;
    JSModuleDef *module = js_new_module_def(ctx, JS_ValueToAtom(ctx, argv[0]));
    module->resolved = true;
    module->init_func = fill_synthetic_module;
    module->private_value = js_dup(argv[2]);
    for (int i = 0; i < count; i++) {
        JSValue name = JS_GetPropertyUint32(ctx, argv[1], i);
        JSAtom atom = JS_ValueToAtom(ctx, name);
        JSExportEntry *entry = add_export_entry2(ctx, NULL, module, JS_ATOM_NULL, atom, JS_EXPORT_TYPE_LOCAL);
        JS_FreeAtom(ctx, atom);
        JS_FreeValue(ctx, name);
        if (!entry)
            return JS_EXCEPTION;
    }
    return JS_UNDEFINED;
}

NATIVE(refill_synthetic_module)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    if (!module || (module->func_created && fill_synthetic_module(ctx, module)))
        return JS_EXCEPTION;
    return JS_UNDEFINED;
}

static void add_wanted_name(JSContext *ctx, JSValueConst requests, int index, JSAtom name)
{
    JSValue request = JS_GetPropertyUint32(ctx, requests, index), names = JS_GetPropertyUint32(ctx, request, 2);
    JSValue value = name == JS_ATOM__star_ ? JS_NULL : JS_AtomToString(ctx, name);
    JS_DefinePropertyValueUint32(ctx, names, JS_VALUE_GET_OBJ(names)->u.array.count, value, JS_PROP_C_W_E);
    JS_FreeValue(ctx, names);
    JS_FreeValue(ctx, request);
}

/* Keep in step with ModuleRequest in guest/core/native.ts. */
NATIVE(module_requests)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    if (!module)
        return JS_EXCEPTION;
    JSValue requests = JS_NewArray(ctx);
    for (int i = 0; i < module->req_module_entries_count; i++) {
        JSReqModuleEntry *entry = &module->req_module_entries[i];
        JSValue fields[] = {JS_AtomToString(ctx, entry->module_name), js_dup(entry->attributes), JS_NewArray(ctx)};
        JS_DefinePropertyValueUint32(ctx, requests, i, JS_NewArrayFrom(ctx, countof(fields), fields), JS_PROP_C_W_E);
    }
    for (int i = 0; i < module->import_entries_count; i++)
        add_wanted_name(ctx, requests, module->import_entries[i].req_module_idx, module->import_entries[i].import_name);
    for (int i = 0; i < module->export_entries_count; i++) {
        JSExportEntry *entry = &module->export_entries[i];
        if (entry->export_type == JS_EXPORT_TYPE_INDIRECT)
            add_wanted_name(ctx, requests, entry->u.req_module_idx, entry->local_name);
    }
    for (int i = 0; i < module->star_export_entries_count; i++)
        add_wanted_name(ctx, requests, module->star_export_entries[i].req_module_idx, JS_ATOM__star_);
    return requests;
}

NATIVE(bind_module)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    if (!module)
        return JS_EXCEPTION;
    for (int i = 0; i < module->req_module_entries_count; i++) {
        JSValue name = JS_GetPropertyUint32(ctx, argv[1], i);
        module->req_module_entries[i].module = module_named(ctx, name);
        JS_FreeValue(ctx, name);
        if (!module->req_module_entries[i].module)
            return JS_EXCEPTION;
    }
    module->resolved = true;
    return JS_UNDEFINED;
}

NATIVE(link_module)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    if (!module || js_create_module_function(ctx, module) < 0 || js_link_module(ctx, module) < 0)
        return JS_EXCEPTION;
    return JS_UNDEFINED;
}

NATIVE(module_has_export)
{
    JSModuleDef *module = module_named(ctx, argv[0]), *owner;
    if (!module)
        return JS_EXCEPTION;
    JSExportEntry *entry;
    JSAtom name = JS_ValueToAtom(ctx, argv[1]);
    JSResolveResultEnum result = js_resolve_export(ctx, &owner, &entry, module, name);
    JS_FreeAtom(ctx, name);
    return result == JS_RESOLVE_RES_EXCEPTION ? JS_EXCEPTION : js_bool(result != JS_RESOLVE_RES_NOT_FOUND);
}

NATIVE(module_state)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    if (!module)
        return JS_EXCEPTION;
    JSValue fields[] = {js_bool(module->status == JS_MODULE_STATUS_EVALUATING), js_bool(module->has_tla)};
    return JS_NewArrayFrom(ctx, countof(fields), fields);
}

NATIVE(evaluate_module)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    return module ? js_evaluate_module(ctx, module) : JS_EXCEPTION;
}

NATIVE(module_namespace)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    return module ? JS_GetModuleNamespace(ctx, module) : JS_EXCEPTION;
}

NATIVE(module_completion)
{
    JSModuleDef *module = module_named(ctx, argv[0]);
    if (!module)
        return JS_EXCEPTION;
    return JS_IsPromise(module->private_value) ? JS_PromiseResult(ctx, module->private_value) : JS_UNDEFINED;
}

static const JSCFunctionListEntry module_functions[] = {
    JS_CFUNC_DEF("defineModule", 4, define_module),
    JS_CFUNC_DEF("defineSyntheticModule", 3, define_synthetic_module),
    JS_CFUNC_DEF("refillSyntheticModule", 1, refill_synthetic_module),
    JS_CFUNC_DEF("moduleRequests", 1, module_requests),
    JS_CFUNC_DEF("bindModule", 2, bind_module),
    JS_CFUNC_DEF("linkModule", 1, link_module),
    JS_CFUNC_DEF("moduleHasExport", 2, module_has_export),
    JS_CFUNC_DEF("moduleState", 1, module_state),
    JS_CFUNC_DEF("evaluateModule", 1, evaluate_module),
    JS_CFUNC_DEF("moduleNamespace", 1, module_namespace),
    JS_CFUNC_DEF("moduleCompletion", 1, module_completion),
};

static void install_modules(JSContext *ctx, JSValueConst native)
{
    JS_SetModuleLoaderFunc2(ctx->rt, NULL, load_import, NULL, NULL);
    JS_SetModuleNormalizeFunc2(ctx->rt, resolve_import);
    INSTALL(module_functions);
}
