/* Where a run was when a limit stopped it. See "Where a run was" in docs/internals/engine.md. */

static JSJobEntry *running_job;

/* A jump back notes the top of its loop. A frame's position is past the first byte of an instruction. */
INLINE uint8_t *jump_by(JSStackFrame *call, uint8_t *pc, int distance)
{
    if (distance < 0)
        call->cur_pc = pc + distance + 1;
    return pc + distance;
}

static void mark_statement(JSParseState *parser)
{
    if (parser->token.val != '{' && parser->token.val != ';') /* so that an empty loop is at its keyword */
        emit_site(parser, token_site(parser));
}

/* Only the instruction that makes a literal is placed at it, so an error in `a.b = []` stays at `b`. */
static void begin_literal(JSParseState *parser, Site site)
{
    Site around = parser->cur_func->last_site;
    emit_site(parser, site);
    if (around.line)
        parser->cur_func->last_site = around;
}

static void end_literal(JSParseState *parser) { emit_site(parser, parser->cur_func->last_site); }

static JSValue run_noted_job(JSJobEntry *job)
{
    running_job = job;
    JSValue result = job->job_func(job->ctx, job->argc, vc(job->argv));
    running_job = NULL;
    return result;
}

/* The rest runs after a trap. The heap may be full or half changed, so it only reads. */

static void write_name(JSStackFrame *call, char *name, size_t size)
{
    size_t used = snprintf(name, size, "%s", call->is_constructor ? "new " : "");
    JSValueConst value = data_property(call->cur_func, JS_ATOM_name);
    if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING)
        return;
    JSString *text = JS_VALUE_GET_STRING(value);
    size_t length = min_uint32(text->len, (size - used - 1) / 3); /* a unit takes at most three bytes */
    if (text->is_wide_char)
        utf8_encode_buf16(name + used, size - used, str16(text), length);
    else
        utf8_encode_buf8(name + used, size - used, str8(text), length);
}

/* False for a built-in, and for the runtime's own code. */
static bool report_call(JSContext *ctx, JSStackFrame *call)
{
    JSFunctionBytecode *code = JS_GetFunctionBytecode(call->cur_func);
    char name[600], path[4096];
    if (!code || js__strstart(JS_AtomGetStr(ctx, path, sizeof path, code->filename), "node:", NULL))
        return false;
    int line = code->line_num, column = code->col_num; /* until it notes a position, it has only just begun */
    if (call->cur_pc > code->byte_code_buf)
        line = find_line_num(ctx, code, call->cur_pc - code->byte_code_buf - 1, &column);
    write_name(call, name, sizeof name);
    host_report_call(name, path, line, column);
    return true;
}

/* The function that a promise's job resumes at its `await`, or calls. */
static bool report_job(JSContext *ctx, JSJobEntry *job)
{
    if (job->job_func != promise_reaction_job)
        return false;
    JSValueConst handler = job->argv[2];
    JSClassID kind = JS_GetClassID(handler);
    if (kind == JS_CLASS_ASYNC_FUNCTION_RESOLVE || kind == JS_CLASS_ASYNC_FUNCTION_REJECT) {
        JSAsyncFunctionData *function = JS_VALUE_GET_OBJ(handler)->u.async_function_data;
        return function->is_active && report_call(ctx, &function->func_state.frame);
    }
    JSCFunctionDataRecord *closure = JS_GetOpaque(handler, JS_CLASS_C_FUNCTION_DATA);
    if (closure && closure->func == js_async_generator_resolve_function) {
        JSAsyncGeneratorData *generator = JS_GetOpaque(closure->data[0], JS_CLASS_ASYNC_GENERATOR);
        return generator->state < JS_ASYNC_GENERATOR_STATE_AWAITING_RETURN &&
               report_call(ctx, &generator->func_state.frame);
    }
    return report_call(ctx, &(JSStackFrame){.cur_func = handler});
}

/* A loop that awaits spends most of its time there, in no function at all. */
static bool is_settling_promises(JSStackFrame *call)
{
    while (call && JS_GetClassID(call->cur_func) == JS_CLASS_C_FUNCTION_DATA) /* a promise's own helpers */
        call = call->prev_frame;
    return call && JS_GetClassID(call->cur_func) == JS_CLASS_C_FUNCTION &&
           JS_VALUE_GET_OBJ(call->cur_func)->u.cfunc.c_function.generic == run_microtasks;
}

void report_calls(JSContext *ctx)
{
    JSRuntime *runtime = ctx->rt;
    if (is_settling_promises(runtime->current_stack_frame)) {
        bool is_reported = running_job && report_job(ctx, running_job);
        if (!is_reported && !list_empty(&runtime->job_list))
            report_job(ctx, list_entry(runtime->job_list.next, JSJobEntry, link));
    }
    for (JSStackFrame *call = runtime->current_stack_frame; call; call = call->prev_frame)
        report_call(ctx, call);
}
