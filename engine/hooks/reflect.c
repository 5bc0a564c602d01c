/* What Node's `util` learns from V8 about a value, without running any of the value's code. */

static JSValue new_private_symbol(JSContext *ctx, const char *description)
{
    JSValue text = JS_NewString(ctx, description);
    return JS_NewSymbolInternal(ctx, JS_VALUE_GET_STRING(text), JS_ATOM_TYPE_PRIVATE);
}

NATIVE(private_symbol)
{
    const char *description = JS_ToCString(ctx, argv[0]);
    JSValue symbol = description ? new_private_symbol(ctx, description) : JS_EXCEPTION;
    JS_FreeCString(ctx, description);
    return symbol;
}

static JSAtom former_prototype_key;

/* Called before an object's prototype is set to null. */
static void remember_prototype(JSContext *ctx, JSObject *object)
{
    JSObject *prototype = object->shape->proto;
    if (object->class_id != JS_CLASS_OBJECT || prototype == JS_VALUE_GET_OBJ(ctx->class_proto[JS_CLASS_OBJECT]))
        return;
    if (!former_prototype_key)
        former_prototype_key = JS_ValueToAtom(ctx, new_private_symbol(ctx, "former prototype"));
    JS_DefinePropertyValue(ctx, JS_MKPTR(JS_TAG_OBJECT, object), former_prototype_key,
                           js_dup(JS_MKPTR(JS_TAG_OBJECT, prototype)), JS_PROP_CONFIGURABLE);
}

NATIVE(former_prototype)
{
    JSProperty *property;
    bool is_known = former_prototype_key && JS_IsObject(argv[0]) &&
                    find_own_property(&property, JS_VALUE_GET_OBJ(argv[0]), former_prototype_key);
    return is_known ? js_dup(property->u.value) : JS_NULL;
}

NATIVE(class_of) { return js_int32(JS_GetClassID(argv[0])); }

static JSValue has_class(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int class_id)
{
    return js_bool(JS_GetClassID(argv[0]) == (JSClassID)class_id);
}

NATIVE(class_test)
{
    return JS_NewCFunctionMagic(ctx, has_class, "", 1, JS_CFUNC_generic_magic, JS_VALUE_GET_INT(argv[0]));
}

NATIVE(promise_details)
{
    JSPromiseStateEnum state = JS_PromiseState(ctx, argv[0]);
    if (state == JS_PROMISE_NOT_A_PROMISE)
        return JS_UNDEFINED;
    JSValue details[] = {js_int32(state), JS_PromiseResult(ctx, argv[0])};
    return JS_NewArrayFrom(ctx, countof(details), details);
}

NATIVE(proxy_details)
{
    JSProxyData *proxy = JS_GetOpaque(argv[0], JS_CLASS_PROXY);
    if (!proxy)
        return JS_UNDEFINED;
    JSValue details[] = {
        proxy->is_revoked ? JS_NULL : js_dup(proxy->target),
        proxy->is_revoked ? JS_NULL : js_dup(proxy->handler),
    };
    return JS_NewArrayFrom(ctx, countof(details), details);
}

/* [entries, isKeyValue] for what a collection holds, or for what its iterator has yet to give. */
NATIVE(preview_entries)
{
    JSClassID class_id = JS_GetClassID(argv[0]);
    JSValueConst collection = argv[0];
    JSMapRecord *last_given = NULL;
    JSIteratorKindEnum kind = class_id == JS_CLASS_MAP || class_id == JS_CLASS_WEAKMAP
                                  ? JS_ITERATOR_KIND_KEY_AND_VALUE
                                  : JS_ITERATOR_KIND_KEY;
    if (class_id == JS_CLASS_MAP_ITERATOR || class_id == JS_CLASS_SET_ITERATOR) {
        JSMapIteratorData *iterator = JS_GetOpaque(argv[0], class_id);
        collection = iterator->obj;
        last_given = iterator->cur_record;
        kind = iterator->kind;
        class_id = JS_GetClassID(collection);
    }

    JSValue entries = JS_NewArray(ctx);
    if (class_id >= JS_CLASS_MAP && class_id <= JS_CLASS_WEAKSET) {
        JSMapState *map = JS_GetOpaque(collection, class_id);
        uint32_t count = 0;
        struct list_head *link = last_given ? last_given->link.next : map->records.next;
        for (; link != &map->records; link = link->next) {
            JSMapRecord *record = list_entry(link, JSMapRecord, link);
            if (record->empty)
                continue;
            JSValueConst value = class_id == JS_CLASS_SET ? record->key : record->value;
            if (kind != JS_ITERATOR_KIND_VALUE)
                JS_DefinePropertyValueUint32(ctx, entries, count++, js_dup(record->key), JS_PROP_C_W_E);
            if (kind != JS_ITERATOR_KIND_KEY)
                JS_DefinePropertyValueUint32(ctx, entries, count++, js_dup(value), JS_PROP_C_W_E);
        }
    }
    JSValue preview[] = {entries, js_bool(kind == JS_ITERATOR_KIND_KEY_AND_VALUE)};
    return JS_NewArrayFrom(ctx, countof(preview), preview);
}

/* Own keys that are not indices, without listing the elements of a long array. */
NATIVE(named_keys)
{
    if (!JS_IsObject(argv[0]))
        return JS_NewArray(ctx);
    JSObject *object = JS_VALUE_GET_OBJ(argv[0]);
    int flags = JS_GPN_STRING_MASK | (JS_ToBool(ctx, argv[1]) ? JS_GPN_ENUM_ONLY : 0) |
                (JS_ToBool(ctx, argv[2]) ? JS_GPN_SYMBOL_MASK : 0);

    bool has_elements = object->fast_array;
    uint32_t element_count = has_elements ? object->u.array.count : 0, count, kept = 0, index;
    JSPropertyEnum *properties;
    if (has_elements)
        object->u.array.count = 0;
    int failed = JS_GetOwnPropertyNamesInternal(ctx, &properties, &count, object, flags);
    if (has_elements)
        object->u.array.count = element_count;
    if (failed)
        return JS_EXCEPTION;

    JSValue keys = JS_NewArray(ctx);
    for (uint32_t i = 0; i < count; i++)
        if (!JS_AtomIsArrayIndex(ctx, &index, properties[i].atom))
            JS_DefinePropertyValueUint32(ctx, keys, kept++, JS_AtomToValue(ctx, properties[i].atom), JS_PROP_C_W_E);
    js_free_prop_enum(ctx, properties, count);
    return keys;
}

static const JSCFunctionListEntry reflect_functions[] = {
    JS_CFUNC_DEF("privateSymbol", 1, private_symbol),
    JS_CFUNC_DEF("formerPrototype", 1, former_prototype),
    JS_CFUNC_DEF("classOf", 1, class_of),
    JS_CFUNC_DEF("classTest", 1, class_test),
    JS_CFUNC_DEF("promiseDetails", 1, promise_details),
    JS_CFUNC_DEF("proxyDetails", 1, proxy_details),
    JS_CFUNC_DEF("previewEntries", 1, preview_entries),
    JS_CFUNC_DEF("namedKeys", 3, named_keys),
    JS_PROP_INT32_DEF("moduleNamespaceClass", JS_CLASS_MODULE_NS, 0),
};
