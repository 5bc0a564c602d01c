/* The text of the expression that an instruction failed on, such as `user.save`, read back from the bytecode.
   Nothing is recorded in advance, so only code that throws pays. */

/* A value on the stack. Stacks share their lower cells, and cell 0 is the bottom of them all. */
typedef struct {
    int maker; /* the offset of the instruction that pushed it */
    int below;
    bool is_second; /* of the two values that its maker pushed */
} Cell;

typedef struct {
    int top; /* of the stack before the instruction */
    int next_pending;
    bool is_reached, is_optional;
} Step;

typedef struct {
    JSContext *ctx;
    JSFunctionBytecode *function;
    const uint8_t *code;
    Step *steps;
    DynBuf cells;
    int pending, failed;
} Trace;

static Cell cell_at(Trace *trace, int index) { return ((Cell *)trace->cells.buf)[index]; }

static int beneath(Trace *trace, int top, int count)
{
    while (count-- > 0)
        top = cell_at(trace, top).below;
    return top;
}

static Cell operand_of(Trace *trace, int at, int depth)
{
    return cell_at(trace, beneath(trace, trace->steps[at].top, depth));
}

static int op_of(Trace *trace, Cell cell) { return cell.maker < 0 ? OP_invalid : trace->code[cell.maker]; }

static int push_cell(Trace *trace, int top, Cell cell)
{
    cell.below = top;
    return dbuf_put(&trace->cells, (uint8_t *)&cell, sizeof cell) ? 0 : trace->cells.size / sizeof cell - 1;
}

static int popped_by(const uint8_t *pc)
{
    JSOpCode info = short_opcode_info(*pc);
    if (info.fmt == OP_FMT_npop || info.fmt == OP_FMT_npop_u16)
        return info.n_pop + get_u16(pc + 1);
    return info.n_pop + (info.fmt == OP_FMT_npopx ? *pc - OP_call0 : 0);
}

/* What an instruction that only moves values pushes, as depths before it. `*` is a new value. */
static const char *shuffle_of(int op)
{
    switch (op) {
    case OP_dup: return "00";
    case OP_swap: return "01";
    case OP_perm3: return "120";
    case OP_rot3l: return "102";
    case OP_check_brand: return "10";
    case OP_to_object: case OP_to_propkey: return "0";
    case OP_get_field2: return "0*";
    case OP_get_array_el2: return "1*";
    default: return NULL;
    }
}

static int stack_after(Trace *trace, int at)
{
    const uint8_t *pc = trace->code + at;
    const char *shuffle = shuffle_of(*pc);
    int before = trace->steps[at].top, top = beneath(trace, before, popped_by(pc));
    for (int i = 0; i < short_opcode_info(*pc).n_push; i++) {
        bool is_moved = shuffle && shuffle[i] != '*';
        Cell made = {.maker = at, .is_second = i == 1};
        top = push_cell(trace, top, is_moved ? cell_at(trace, beneath(trace, before, shuffle[i] - '0')) : made);
    }
    return top;
}

static int jump_target(const uint8_t *code, int at)
{
    switch (short_opcode_info(code[at]).fmt) {
    case OP_FMT_label8: return at + 1 + (int8_t)code[at + 1];
    case OP_FMT_label16: return at + 1 + (int16_t)get_u16(code + at + 1);
    case OP_FMT_label: return at + 1 + (int32_t)get_u32(code + at + 1);
    default: return -1;
    }
}

static bool falls_through(int op)
{
    switch (op) {
    case OP_goto: case OP_goto8: case OP_goto16: case OP_ret: case OP_throw: case OP_throw_error:
    case OP_return: case OP_return_undef: case OP_return_async: case OP_tail_call: case OP_tail_call_method:
        return false;
    default:
        return true;
    }
}

/* A pattern's initializer is compiled as the default for an `undefined`. */
static bool always_jumps(Trace *trace, int at)
{
    Cell test = operand_of(trace, at, 0);
    return (trace->code[at] == OP_if_true || trace->code[at] == OP_if_true8) && op_of(trace, test) == OP_is_undefined &&
           op_of(trace, operand_of(trace, test.maker, 0)) == OP_undefined;
}

static void reach(Trace *trace, int at, int top, bool is_optional)
{
    if (at < 0 || at >= trace->function->byte_code_len || trace->steps[at].is_reached)
        return;
    trace->steps[at] = (Step){top, trace->pending, true, is_optional};
    trace->pending = at;
}

/* Follow the running function up to its current instruction, which is returned: OP_invalid in a built-in. */
static int start_trace(JSContext *ctx, Trace *trace)
{
    JSStackFrame *call = ctx->rt->current_stack_frame;
    JSFunctionBytecode *function = call ? JS_GetFunctionBytecode(call->cur_func) : NULL;
    *trace = (Trace){.ctx = ctx, .function = function, .pending = -1};
    js_dbuf_init(ctx, &trace->cells);
    if (!function || !call->cur_pc)
        return OP_invalid;
    const uint8_t *code = trace->code = function->byte_code_buf;
    trace->steps = js_calloc_rt(ctx->rt, function->byte_code_len, sizeof(Step));
    push_cell(trace, 0, (Cell){.maker = -1});
    if (!trace->steps || !trace->cells.size)
        return OP_invalid;

    reach(trace, 0, 0, false);
    while (trace->pending >= 0) {
        int at = trace->pending, next = at + short_opcode_info(code[at]).size;
        if (code + next == call->cur_pc)
            return code[trace->failed = at];
        trace->pending = trace->steps[at].next_pending;
        int top = stack_after(trace, at), target = jump_target(code, at);
        if (falls_through(code[at]) && !always_jumps(trace, at))
            reach(trace, next, top, false);
        bool is_optional = target > next + 1 && at > 0 && code[at - 1] == OP_is_undefined_or_null &&
                           code[next] == OP_drop && code[next + 1] == OP_undefined;
        reach(trace, target, code[at] == OP_gosub ? push_cell(trace, top, (Cell){.maker = at}) : top, is_optional);
    }
    return OP_invalid;
}

static void end_trace(Trace *trace)
{
    js_free(trace->ctx, trace->steps);
    dbuf_free(&trace->cells);
}

static bool is_call(int op)
{
    return (op >= OP_call && op <= OP_tail_call_method) || (op >= OP_call0 && op <= OP_call3);
}

static Cell callee_of(Trace *trace, int at)
{
    const uint8_t *pc = trace->code + at;
    return operand_of(trace, at, popped_by(pc) - (*pc == OP_call_method || *pc == OP_tail_call_method ? 2 : 1));
}

static JSAtom variable_of(Trace *trace, Cell cell)
{
    if (cell.maker < 0)
        return JS_ATOM_NULL;
    const uint8_t *pc = trace->code + cell.maker;
    JSVarDef *arguments = trace->function->vardefs, *locals = arguments + trace->function->arg_count;
    JSClosureVar *captured = trace->function->closure_var;
    if (*pc == OP_get_var || *pc == OP_get_var_undef)
        return get_u32(pc + 1);
    if (*pc == OP_get_loc0_loc1)
        return locals[cell.is_second].var_name;
    switch (short_opcode_info(*pc).fmt) {
    case OP_FMT_loc: return locals[get_u16(pc + 1)].var_name;
    case OP_FMT_loc8: return locals[pc[1]].var_name;
    case OP_FMT_none_loc: return locals[(*pc - OP_get_loc0) % 4].var_name;
    case OP_FMT_arg: return arguments[get_u16(pc + 1)].var_name;
    case OP_FMT_none_arg: return arguments[(*pc - OP_get_arg0) % 4].var_name;
    case OP_FMT_var_ref: return captured[get_u16(pc + 1)].var_name;
    case OP_FMT_none_var_ref: return captured[(*pc - OP_get_var_ref0) % 4].var_name;
    default: return JS_ATOM_NULL;
    }
}

static void write_expression(Trace *trace, Cell cell, Text *text, int depth)
{
    JSContext *ctx = trace->ctx;
    int op = depth < 16 ? op_of(trace, cell) : OP_invalid, at = cell.maker;
    const uint8_t *pc = trace->code + at;
    JSAtom variable = variable_of(trace, cell);
    if (variable)
        return append(text, "%s", show_key(ctx, variable));
    if (is_call(op)) {
        write_expression(trace, callee_of(trace, at), text, depth + 1);
        return append(text, "(...)");
    }
    switch (op) {
    case OP_get_field: case OP_get_field2: case OP_get_length:
        write_expression(trace, operand_of(trace, at, 0), text, depth + 1);
        return append(text, "%s.%s", trace->steps[at].is_optional ? "?" : "",
                      op == OP_get_length ? "length" : show_key(ctx, get_u32(pc + 1)));
    case OP_get_array_el: case OP_get_array_el2: case OP_get_private_field: {
        Cell key = operand_of(trace, at, 0);
        write_expression(trace, operand_of(trace, at, 1), text, depth + 1);
        if (op_of(trace, key) == OP_push_atom_value)
            return append(text, ".%s", show_key(ctx, get_u32(trace->code + key.maker + 1)));
        append(text, "[");
        write_expression(trace, key, text, depth + 1);
        return append(text, "]");
    }
    case OP_array_from:
        append(text, "[");
        for (int left = get_u16(pc + 1); left-- > 0 && text->length < sizeof text->bytes - 1;) {
            write_expression(trace, operand_of(trace, at, left), text, depth + 1);
            append(text, left ? "," : "");
        }
        return append(text, "]");
    case OP_add: case OP_sub:
        append(text, "(");
        write_expression(trace, operand_of(trace, at, 1), text, depth + 4);
        append(text, op == OP_add ? " + " : " - ");
        write_expression(trace, operand_of(trace, at, 0), text, depth + 4);
        return append(text, ")");
    case OP_push_this: return append(text, "this");
    case OP_undefined: return append(text, "undefined");
    case OP_null: return append(text, "null");
    case OP_push_true: return append(text, "true");
    case OP_push_false: return append(text, "false");
    case OP_object: return append(text, "{}");
    case OP_push_empty_string: return append(text, "\"\"");
    case OP_push_atom_value: return append(text, "\"%s\"", show_key(ctx, get_u32(pc + 1)));
    case OP_push_minus1 ... OP_push_7: return append(text, "%d", op - OP_push_0);
    case OP_push_i8: return append(text, "%d", (int8_t)pc[1]);
    case OP_push_i16: return append(text, "%d", (int16_t)get_u16(pc + 1));
    case OP_push_i32: return append(text, "%d", (int32_t)get_u32(pc + 1));
    case OP_push_const8: return append(text, "%s", show(ctx, trace->function->cpool[pc[1]]));
    default: return append(text, "(intermediate value)");
    }
}

static const char *show_expression(Trace *trace, Cell cell)
{
    Text text = {0};
    write_expression(trace, cell, &text, 0);
    return keep(&text);
}

static JSValue throw_not_callable(JSContext *ctx, JSValueConst value, const char *kind)
{
    Trace trace;
    int op = start_trace(ctx, &trace);
    bool is_named = is_call(op) || op == OP_call_constructor || op == OP_apply;
    const char *text = is_named ? show_expression(&trace, callee_of(&trace, trace.failed)) : show_typed(ctx, value);
    end_trace(&trace);
    return JS_ThrowTypeError(ctx, "%s is not a %s", text, kind);
}

static JSValue throw_not_iterable(JSContext *ctx, JSValueConst value)
{
    Trace trace;
    Text text = {0};
    int op = start_trace(ctx, &trace);
    const char *kind = op == OP_for_await_of_start ? "async iterable" : "iterable";
    bool is_named = op == OP_for_of_start || op == OP_for_await_of_start || op == OP_append;
    Cell source = is_named ? operand_of(&trace, trace.failed, 0) : (Cell){.maker = -1};
    bool is_pattern = op == OP_for_of_start && jump_target(trace.code, trace.failed + 1) < 0;
    if (is_call(op_of(&trace, source)))
        append(&text, "%s is not a function or its return value is not %s",
               show_expression(&trace, callee_of(&trace, source.maker)), kind);
    else if (is_named && (!is_pattern || variable_of(&trace, source)))
        append(&text, "%s is not %s", show_expression(&trace, source), kind);
    else
        append(&text, "%s is not iterable (cannot read property Symbol(Symbol.iterator))", show_typed(ctx, value));
    end_trace(&trace);
    return JS_ThrowTypeError(ctx, "%s", text.bytes);
}

/* ToObject, for the value that an object pattern takes apart. */
static JSValue to_destructured(JSContext *ctx, JSValueConst value)
{
    Trace trace;
    if (!is_nullish(value))
        return JS_ToObject(ctx, value);
    if (start_trace(ctx, &trace) != OP_to_object) {
        end_trace(&trace);
        return JS_ToObject(ctx, value);
    }
    Cell cell = operand_of(&trace, trace.failed, 0);
    const char *source = show_expression(&trace, cell);
    if (!strcmp(source, "(intermediate value)") && op_of(&trace, cell) != OP_await)
        source = JS_IsNull(value) ? "object null" : "undefined";
    const uint8_t *next = trace.code + trace.failed + 1;
    bool is_nested = op_of(&trace, cell) == OP_get_field2;
    end_trace(&trace);
    next += *next == OP_dup;
    if (*next != OP_get_field2 && *next != OP_get_field)
        return JS_ThrowTypeError(ctx, "Cannot destructure '%s' as it is %s.", source, show(ctx, value));
    if (is_nested)
        return JS_GetProperty(ctx, value, get_u32(next + 1));
    return JS_ThrowTypeError(ctx, "Cannot destructure property '%s' of '%s' as it is %s.",
                             show_key(ctx, get_u32(next + 1)), source, show(ctx, value));
}
