"""The few places where QuickJS must call our glue. engine/internals.c declares what they call.

Each edit names a function and must match an exact number of times, so an upgrade of QuickJS that
moves one fails the build.
"""

import re
from typing import NamedTuple

from builder.cache import BuildError


class Edit(NamedTuple):
    function: str
    old: str
    new: str
    times: int = 1


_CALLS = "js_parse_postfix_expr"

EDITS = (
    # Stack traces in V8's form.
    Edit("build_backtrace", "void build_backtrace(", "void unused_build_backtrace("),
    # An error is placed at the property, the callee or the `new`, not at the last name that was read.
    Edit(_CALLS, "FuncCallType call_type;", "FuncCallType call_type; Site site = token_site(s);"),
    Edit(_CALLS, "parse_property:", "parse_property: site = token_site(s); emit_site(s, site);"),
    Edit(_CALLS, "parse_array_access:", "parse_array_access: site = token_site(s);"),
    Edit(_CALLS, "emit_op(s, OP_get_array_el);", "emit_site(s, site); emit_op(s, OP_get_array_el);"),
    Edit(_CALLS, "emit_func_call:", "emit_func_call: emit_site(s, site);"),
    Edit(_CALLS, "emit_op(s, OP_drop);", "emit_op(s, OP_drop); emit_site(s, site);"),
    # Top-level `return` and the last expression, in function bodies and in modules.
    Edit(
        "js_parse_statement_or_decl",
        "(s->cur_func->is_eval)",
        "(s->cur_func->is_eval && !allows_top_level_return(s))",
    ),
    Edit("js_parse_program", "fd->is_global_var =", "if (fd->is_eval) fd->is_global_var ="),
    Edit("js_parse_program", "(!s->is_module)", "(keeps_completion_value(s))", times=3),
    Edit("js_parse_program", "== JS_FUNC_ASYNC)", "== JS_FUNC_ASYNC && !s->is_module)", times=2),
    Edit("js_execute_async_module", "m_obj = JS_New", "m->private_value = js_dup(promise); m_obj = JS_New"),
    # AsyncLocalStorage.
    Edit("perform_promise_then", "js_dup(handler)", "with_async_context(ctx, handler)"),
    Edit(
        "js_promise_resolve_function_call",
        "args[2] = then;",
        "set_value(ctx, &then, with_async_context(ctx, then)); args[2] = then;",
    ),
    # Weak targets last until a collection.
    Edit("js_weakref_constructor", "wrd->target = arg;", "wrd->target = arg; keep_during_job(ctx, arg);"),
    Edit("js_weakref_deref", "return js_dup(", "keep_during_job(ctx, wrd->target); return js_dup("),
    Edit("js_finrec_register", "fre->cb =", "keep_until_collection(ctx, target); fre->cb ="),
    # `inspect` names the class of an instance that has lost its prototype.
    Edit("JS_SetPrototypeInternal", "if (proto) {", "if (!proto) remember_prototype(ctx, p); if (proto) {"),
    # The pace of the cycle collector, and of the small-block allocator.
    Edit(
        "js_trigger_gc",
        "JS_RunGC(rt);",
        "JS_RunGC(rt); rt->malloc_gc_threshold = next_gc_threshold(rt); return;",
    ),
    Edit("js_arena_free", "ar->n_used_blocks == 0", "ar->n_used_blocks == 0 && !is_only_open_arena(ar)"),
    # What V8 does where the standard leaves a choice.
    Edit(
        "js_array_sort", "rqsort(array, pos, sizeof(*array), js_array_cmp_generic,", "sort_slots(array, pos,"
    ),
    Edit("js_array_cmp_generic", "(ap->pos > bp->pos) - (ap->pos < bp->pos)", "0"),
    Edit(
        "js_number_toString",
        "flags = JS_DTOA_FORMAT_FREE;",
        "if (base != 10 && isfinite(d)) return number_in_radix(ctx, d, base); flags = JS_DTOA_FORMAT_FREE;",
    ),
    Edit(
        "build_arg_list",
        "(len > JS_MAX_LOCAL_VARS)",
        "(len > MOST_ARGUMENTS) return JS_ThrowStackOverflow(ctx), NULL; if (false)",
    ),
    Edit("js_function_toString", r"{\n    [native code]\n}", "{ [native code] }"),
    Edit("get_date_string", "buf[64]", "buf[96]"),
    Edit("get_date_string", '"%02d%02d"', '"%02d%02d (Coordinated Universal Time)"'),
    Edit(
        "js_Date_parse",
        "js_date_parse_otherstring(buf, fields, &is_local)",
        '(rv = call_guest(ctx, "parseLegacyDate", 1, vc(&s)), false)',
    ),
    Edit(
        "js_regexp_exec",
        "group_name_ptr = lre_get",
        "record_match(ctx, str, capture, capture_count); group_name_ptr = lre_get",
    ),
    Edit("can_store_error_stack", "find_own_property1(p, JS_ATOM_stack)", "false"),
    Edit("js_error_constructor", "switch (magic) {", "reserve_stack(ctx, obj); switch (magic) {"),
    Edit(
        "JS_MakeError2",
        "msg = JS_NewString(ctx, message)",
        "reserve_stack(ctx, obj); msg = v8_message(ctx, message)",
    ),
)

# Short ways through text and JSON, which give the answers of the long ones.
TEXT_EDITS = (
    Edit(
        "js_json_parse",
        "str = JS_ToCStringLen(",
        "if ((argc < 2 || !JS_IsFunction(ctx, argv[1])) && parse_plain_json(ctx, argv[0], &obj)) return obj; "
        "str = JS_ToCStringLen(",
    ),
    Edit("js_json_stringify", "JS_JSONStringify(", "stringify_json("),
    Edit(
        "js_dtoa2",
        "len = js_dtoa(",
        "len = radix == 10 && flags == JS_DTOA_FORMAT_FREE ? write_number(buf, d) : js_dtoa(",
    ),
    Edit("string_indexof_char", "int string_indexof_char(", "int unused_string_indexof_char("),
    Edit(
        "js_string_indexOf",
        "if (len >= v_len",
        "if (inc > 0) ret = string_indexof(p, p1, start); else if (len >= v_len",
    ),
    Edit(
        "js_string_includes",
        "if (start >= 0",
        "if (magic == 0) ret = string_indexof(p, p1, start) >= 0; else if (start >= 0",
    ),
    Edit("js_regexp_exec", "str_buf, last_index,", "str_buf, first_start(re_bytecode, str, last_index),"),
    Edit(
        "js_regexp_Symbol_split",
        "while (q < size)",
        "Starts starts = starts_of_splitter(ctx, ctor, splitter); "
        "while ((q = next_start(&starts, strp, q)) < size)",
    ),
)

_KEY = "show_key(ctx, prop)"
_SET = "JS_SetPropertyInternal2"

# Messages whose V8 form needs a fact that only the place of the throw has.
# engine/v8_compat/messages.c has the rest.
MESSAGE_EDITS = (
    Edit(
        "js_json_parse",
        'JS_ParseJSON_internal(ctx, str, len, "<input>",',
        "parse_json(ctx, str, len,",
        times=2,
    ),
    Edit(
        "js_json_to_str",
        'JS_ThrowTypeError(ctx, "circular reference")',
        "throw_circular_json(ctx, jsc->stack, val)",
    ),
    Edit("js_compile_regexp", 'JS_ThrowSyntaxError(ctx, "%s",', "throw_bad_pattern(ctx, pattern, flags,"),
    Edit("js_parse_expect_semi", """js_parse_error(s, "expecting '%c'",""", "js_parse_expect(s,"),
    *(
        Edit(
            "js_typed_array_constructor",
            f'JS_ThrowRangeError(ctx, "invalid {what}")',
            "throw_bad_view(ctx, argv, size_log2)",
            times=2,
        )
        for what in ("offset", "length")
    ),
    *(
        Edit(function, f'js_parse_error(s, "{expected}")', "js_parse_expect(s, TOK_ERROR)")
        for function, expected in (
            ("js_parse_var", "variable name expected"),
            (_CALLS, "expecting field name"),
            ("js_parse_property_name", "invalid property name"),
        )
    ),
    Edit(
        "define_var",
        '"invalid redefinition of lexical identifier"',
        "\"Identifier '%s' has already been declared\", show_key(ctx, name)",
        times=2,
    ),
    Edit(
        "js_op_define_class",
        '"parent class must be constructor"',
        '"Class extends value %s is not a constructor or null", show(ctx, parent_class)',
    ),
    Edit(
        "JS_SetPrivateField",
        "JS_ThrowTypeErrorPrivateNotFound(ctx, prop)",
        'JS_ThrowTypeErrorAtom(ctx, "Cannot write private member %s to an object '
        'whose class did not declare it", prop)',
    ),
    Edit(
        "js_proxy_set",
        '"proxy: cannot set property"',
        "\"'set' on proxy: trap returned falsish for property '%s'\", show_key(ctx, atom)",
    ),
    Edit(
        "JS_CallInternal",
        '"value has no property"',
        "\"Cannot read properties of %s (reading '%s')\", show(ctx, sp[-2]), show(ctx, sp[-1])",
    ),
    Edit(
        "JS_GetIterator",
        "sync_iter = JS_GetIterator2(",
        "sync_iter = is_nullish(method) ? throw_not_iterable(ctx, obj) : JS_GetIterator2(",
    ),
    *(
        Edit(
            function,
            "JS_ThrowTypeErrorNotAnObject(ctx)",
            'JS_ThrowTypeError(ctx, "Iterator value %s is not an entry object", show(ctx, item))',
        )
        for function in ("js_map_constructor", "js_object_fromEntries")
    ),
    Edit("check_function", "JS_ThrowTypeErrorNotAFunction(ctx)", "throw_bad_callback(ctx, obj)"),
    Edit(
        "JS_CallInternal",
        "JS_ThrowTypeErrorNotAFunction(caller_ctx)",
        'throw_not_callable(caller_ctx, func_obj, "function")',
    ),
    *(
        Edit("JS_CallConstructorInternal", old, 'throw_not_callable(ctx, func_obj, "constructor")')
        for old in ("JS_ThrowTypeErrorNotAFunction(ctx)", "JS_ThrowTypeErrorNotAConstructor(ctx, func_obj)")
    ),
    Edit("JS_CallInternal", "ret_val = JS_ToObject(ctx, sp[-1])", "ret_val = to_destructured(ctx, sp[-1])"),
    Edit(
        "JS_GetIterator",
        "if (is_async) {",
        "if (is_nullish(obj)) return throw_not_iterable(ctx, obj); if (is_async) {",
    ),
    Edit("JS_GetIterator", 'JS_ThrowTypeError(ctx, "value is not iterable")', "throw_not_iterable(ctx, obj)"),
    Edit(
        "js_append_enumerate",
        "iterator = JS_GetProperty(",
        "iterator = is_nullish(sp[-1]) ? throw_not_iterable(ctx, sp[-1]) : JS_GetProperty(",
    ),
    Edit(
        "JS_CallInternal",
        "JS_ThrowTypeErrorReadOnly(ctx, JS_PROP_THROW, atom)",
        'JS_ThrowTypeError(ctx, "Assignment to constant variable.")',
    ),
    Edit(_SET, "JS_ThrowTypeErrorReadOnly(ctx, flags, prop)", "refuse_write(ctx, flags, this_obj, prop)"),
    Edit(
        _SET,
        "return call_setter(",
        "return !pr->u.getset.setter ? refuse_getter_only(ctx, flags, this_obj, prop, val) : call_setter(",
        times=2,
    ),
    Edit(
        _SET,
        '"object is not extensible"',
        f'"Cannot add property %s, object is not extensible", {_KEY}',
        times=2,
    ),
    Edit(
        _SET,
        '"not an object"',
        f"\"Cannot create property '%s' on %s '%s'\", {_KEY}, show_type(ctx, this_obj), show(ctx, this_obj)",
    ),
    Edit(
        "JS_CreateProperty",
        '"object is not extensible"',
        f'"Cannot define property %s, object is not extensible", {_KEY}',
    ),
    Edit("JS_DefineProperty", '"property is not configurable"', f'"Cannot redefine property: %s", {_KEY}'),
    Edit(
        "JS_DeleteProperty",
        '"could not delete property"',
        f"\"Cannot delete property '%s' of %s\", {_KEY}, show(ctx, obj)",
    ),
    Edit(
        "js_operator_in",
        "\"invalid 'in' operand\"",
        "\"Cannot use 'in' operator to search for '%s' in %s\", show(ctx, op1), show(ctx, op2)",
    ),
    Edit(
        "JS_IsInstanceOf",
        "\"invalid 'instanceof' right operand\"",
        '"Right-hand side of \'instanceof\' is not %s", JS_IsObject(obj) ? "callable" : "an object"',
    ),
    Edit(
        "js_aggregate_error_constructor",
        "JS_DefinePropertyValueConst(",
        "word_rejections(ctx, obj); JS_DefinePropertyValueConst(",
    ),
    Edit(
        "js_new_suppressed_error",
        "JS_DefinePropertyValue(ctx, obj, JS_ATOM_error,",
        "reserve_stack(ctx, obj); JS_DefinePropertyValue(ctx, obj, JS_ATOM_message, "
        'JS_NewString(ctx, "An error was suppressed during disposal"), '
        "JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE); JS_DefinePropertyValue(ctx, obj, JS_ATOM_error,",
    ),
)

_LOOP = "JS_CallInternal"
_ASSIGN = "js_parse_assign_expr2"

# The interpreter's speed. engine/fast/shortcuts.h says why.
INTERPRETER_EDITS = (
    # WebAssembly has no computed goto: it would become a second table in front of the switch.
    Edit(_LOOP, "#if !DIRECT_DISPATCH", "#if 1"),
    # Epochs stop a run, so QuickJS need not count down to a handler that we never set.
    Edit("js_poll_interrupts", "unlikely(--ctx->interrupt_counter <= 0)", "false"),
    Edit("JS_FreeValue", "JS_FreeValueRT(ctx->rt, v)", "release_value(ctx, v)"),
    Edit("JS_FreeValue", "void JS_FreeValue(", "__attribute__((always_inline)) void JS_FreeValue("),
    Edit(_LOOP, "CASE(opcode):", "CASE(opcode): SHORTCUT(compare_numbers, opcode);"),
    *(
        Edit(_LOOP, f"CASE(OP_{opcode}):", f"CASE(OP_{opcode}): SHORTCUT({shortcut});")
        for opcode, shortcut in (
            ("get_loc_check", "push_locals"),
            ("dup", "store_and_drop"),
            ("put_array_el", "store_element"),
            ("get_array_el", "load_element"),
            ("mod", "wide_remainder"),
            ("get_length", "string_length"),
            ("get_field2", "find_method"),
            ("push_7", "push_small_int, opcode - OP_push_0"),  # the cases from -1 up fall through to it
            ("get_var_ref_check", "push_captured, var_refs, arg_buf"),
            ("get_arg0", "push_argument, arg_buf[0]"),
        )
    ),
    # A second way into the loop would make every call go through one more jump table.
    Edit(_LOOP, "size_t alloca_size;", "size_t alloca_size; volatile bool resumes_by_throwing = false;"),
    Edit(
        _LOOP,
        "if (s->throw_flag)\n                goto exception;\n            else",
        "resumes_by_throwing = s->throw_flag;",
    ),
    Edit(
        _LOOP,
        " restart:",
        " restart: if (unlikely(resumes_by_throwing)) { resumes_by_throwing = false; goto exception; }",
    ),
    # `object[key] = value` spends eleven opcodes on converting the key early. V8 leaves that to the store.
    Edit(_ASSIGN, "emit_op(s, OP_swap); // obj key -> key obj", "} if (false) { int label_next;"),
    Edit(_ASSIGN, "emit_op(s, OP_swap); // obj key val -> obj val key", "} if (false) {"),
    # engine/fast/builtins.c.
    Edit(
        "JS_DefinePropertyValueValue",
        "atom = JS_ValueToAtom(",
        "if (is_append(this_obj, prop, flags)) "
        "return add_fast_array_element(ctx, JS_VALUE_GET_OBJ(this_obj), val, flags); atom = JS_ValueToAtom(",
    ),
    Edit("js_string_toLowerCase", "for(i = 0;", "for(i = convert_ascii_case(b, p, to_lower);"),
    Edit("map_hash_key", " * 3163;", "; h = spread_hash(h);", times=2),
    Edit("map_find_record", "js_same_value_zero(", "is_same_key("),
)


def apply_edits(source: str) -> str:
    for edit in EDITS + TEXT_EDITS + MESSAGE_EDITS + INTERPRETER_EDITS:
        definition = re.search(
            rf"^\w[^\n;(]*\b{edit.function}\([^;{{]*\{{.*?^\}}", source, re.MULTILINE | re.DOTALL
        )
        if definition is None or definition.group().count(edit.old) != edit.times:
            raise BuildError(f"QuickJS's {edit.function} no longer has {edit.old!r} {edit.times} time(s)")
        edited = definition.group().replace(edit.old, edit.new)
        source = source[: definition.start()] + edited + source[definition.end() :]
    return source
