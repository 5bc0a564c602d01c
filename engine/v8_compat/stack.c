/* Stack traces as V8 has them: frames are recorded when an error is made, and formatted on first use. */

#define MOST_FRAMES 200

static JSAtom frames_key;

static Site token_site(JSParseState *parser)
{
    const JSToken *token = &parser->token;
    return (Site){token->line_num, token->ptr >= token->line_start ? token->ptr - token->line_start + 1 : token->col_num};
}

static void emit_site(JSParseState *parser, Site site) { emit_source_loc_at(parser, site.line, site.column); }

static void add_frame(JSContext *ctx, JSValueConst frames, uint32_t *count, JSValue name, JSValue file, int line,
                      int column, bool is_constructor, JSValue type_name)
{
    /* Keep in step with Frame in guest/core/stack.ts. */
    JSValue fields[] = {name, file, js_int32(line), js_int32(column), js_bool(is_constructor), type_name};
    JSValue frame = JS_NewArrayFrom(ctx, countof(fields), fields);
    JS_DefinePropertyValueUint32(ctx, frames, (*count)++, frame, JS_PROP_C_W_E);
}

static JSValue name_of(JSContext *ctx, JSObject *function)
{
    JSProperty *property;
    JSShapeProperty *shape = find_own_property(&property, function, JS_ATOM_name);
    bool is_plain = shape && (shape->flags & JS_PROP_TMASK) == JS_PROP_NORMAL && JS_IsString(property->u.value);
    return is_plain ? js_dup(property->u.value) : js_empty_string(ctx->rt);
}

/* V8 leaves `call` and `apply` out of a trace. */
static bool only_forwards(JSObject *function)
{
    if (function->class_id != JS_CLASS_C_FUNCTION)
        return false;
    JSCFunctionType code = function->u.cfunc.c_function;
    return code.generic == js_function_call || code.generic == js_reflect_apply ||
           code.generic_magic == js_function_apply;
}

/* A call keeps its receiver only if the function uses `this`. */
static JSValue receiver_type(JSStackFrame *call)
{
    JSFunctionBytecode *code = JS_GetFunctionBytecode(call->cur_func);
    for (int i = 0; code && !call->is_constructor && i < code->var_count; i++) {
        if (code->vardefs[code->arg_count + i].var_name != JS_ATOM_this)
            continue;
        JSValueConst receiver = call->var_buf[i];
        if (js_same_value(code->realm, receiver, code->realm->global_obj))
            break;
        JSValueConst type = JS_GetFunctionBytecode(receiver) ? receiver : data_property(receiver, JS_ATOM_constructor);
        JSValueConst name = data_property(type, JS_ATOM_name);
        return JS_IsString(name) ? js_dup(name) : JS_NULL;
    }
    return JS_NULL;
}

static void add_call(JSContext *ctx, JSValueConst frames, uint32_t *count, JSStackFrame *call)
{
    if (!JS_IsObject(call->cur_func) || only_forwards(JS_VALUE_GET_OBJ(call->cur_func)))
        return;
    JSObject *function = JS_VALUE_GET_OBJ(call->cur_func);
    JSValue file = JS_NULL;
    int line = 0, column = 0;
    if (js_class_has_bytecode(function->class_id)) {
        JSFunctionBytecode *code = function->u.func.function_bytecode;
        file = JS_AtomToString(ctx, code->filename);
        line = find_line_num(ctx, code, call->cur_pc ? call->cur_pc - code->byte_code_buf - 1 : 0, &column);
    }
    add_frame(ctx, frames, count, name_of(ctx, function), file, line, column, call->is_constructor,
              receiver_type(call));
}

static JSStackFrame *first_visible_call(JSContext *ctx, JSValueConst error, JSValueConst hidden_from, int flags)
{
    JSStackFrame *call = ctx->rt->current_stack_frame;
    if (JS_IsFunction(ctx, hidden_from)) {
        while (call && !js_same_value(ctx, call->cur_func, hidden_from))
            call = call->prev_frame;
        return call ? call->prev_frame : NULL;
    }
    if (!call || !(flags & JS_BACKTRACE_FLAG_SKIP_FIRST_LEVEL))
        return call;
    /* The constructors of an Error subclass are not where the error happened. */
    for (JSStackFrame *outer = call->prev_frame; outer && outer->is_constructor; outer = outer->prev_frame) {
        JSObject *function = JS_VALUE_GET_OBJ(outer->cur_func);
        if (!js_class_has_bytecode(function->class_id) || function->shape->proto != JS_VALUE_GET_OBJ(call->cur_func))
            break;
        call = outer;
    }
    return call->prev_frame;
}

static int frame_limit(JSContext *ctx)
{
    double limit = 0;
    if (JS_IsNumber(ctx->error_stack_trace_limit))
        JS_ToFloat64(ctx, &limit, ctx->error_stack_trace_limit);
    return limit > MOST_FRAMES ? MOST_FRAMES : limit > 0 ? limit : 0;
}

/* In V8, `stack` is an error's first key. */
static void reserve_stack(JSContext *ctx, JSValueConst error)
{
    JS_DefinePropertyValue(ctx, error, JS_ATOM_stack, JS_UNDEFINED, JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
}

/* `file`, `line` and `column` are where the parser stopped, if this is its error. */
static void build_backtrace(JSContext *ctx, JSValueConst error, JSValueConst hidden_from, const char *file, int line,
                            int column, int flags)
{
    bool is_requested = flags & JS_BACKTRACE_FLAG_FILTER_FUNC;
    if (!frames_key || !(is_requested || needs_backtrace(error)))
        return;
    JSObject *object = JS_VALUE_GET_OBJ(error);
    if (object->class_id == JS_CLASS_ERROR)
        set_value(ctx, &object->u.object_data, JS_TRUE); /* how QuickJS knows that it has a trace */
    JSValue target = js_dup(error), pending = JS_GetException(ctx);

    JSValue frames = JS_NewArray(ctx);
    uint32_t count = 0, limit = frame_limit(ctx);
    if (file)
        add_frame(ctx, frames, &count, js_empty_string(ctx->rt), JS_NewString(ctx, file), line, column, false,
                  JS_NULL);
    JSStackFrame *call = first_visible_call(ctx, target, hidden_from, flags);
    for (; call && count < limit; call = call->prev_frame)
        add_call(ctx, frames, &count, call);

    JS_DefinePropertyValue(ctx, target, frames_key, frames, JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
    JS_DefinePropertyGetSet(ctx, target, JS_ATOM_stack, guest_hook(ctx, "getStack"), guest_hook(ctx, "setStack"),
                            JS_PROP_CONFIGURABLE);
    JS_FreeValue(ctx, target);
    JS_Throw(ctx, pending);
}

static void install_stack(JSContext *ctx, JSValueConst native)
{
    JSValue key = new_private_symbol(ctx, "frames");
    frames_key = JS_ValueToAtom(ctx, key);
    JS_SetPropertyStr(ctx, native, "framesKey", key);
}
