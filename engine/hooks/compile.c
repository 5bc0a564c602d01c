/* Parsing a file as a function body or as a module, with no wrapper text to shift its positions. */

/* Keep in step with CompileFlags in guest/core/native.ts. */
enum { MAY_RETURN = 1, KEEPS_COMPLETION = 2, SLOPPY = 4, SHOWS_VARIABLES = 8, MAY_AWAIT = 16 };

/* Keep in step with Side there. Whose code a function is, for sides.c. */
enum { CANDIDATE, TESTS, FRAMEWORK, NEITHER };

/* In place of an index, it marks a variable that an earlier call of the session declared. */
#define INHERITED UINT16_MAX

static struct {
    const char *text;
    JSFunctionDef *body;
    int flags;
    bool has_return;
} parsing;

static bool allows_top_level_return(JSParseState *parser)
{
    bool allowed = parser->cur_func == parsing.body && (parsing.flags & MAY_RETURN);
    parsing.has_return |= allowed;
    return allowed;
}

static bool keeps_completion_value(JSParseState *parser)
{
    return parser->cur_func == parsing.body ? parsing.flags & KEEPS_COMPLETION : !parser->is_module;
}

static bool may_repeat_function(JSFunctionDef *body, JSAtom name)
{
    JSGlobalVar *earlier = find_global_var(body, name);
    return !body->is_strict_mode && earlier && !earlier->is_lexical;
}

static int declare_parameters(JSContext *ctx, JSFunctionDef *body, JSValueConst names)
{
    int64_t count;
    if (JS_GetLength(ctx, names, &count))
        return -1;
    for (int i = 0; i < count; i++) {
        JSValue name = JS_GetPropertyUint32(ctx, names, i);
        JSAtom atom = JS_ValueToAtom(ctx, name);
        add_arg(ctx, body, atom);
        JS_FreeAtom(ctx, atom);
        JS_FreeValue(ctx, name);
    }
    body->defined_arg_count = count;
    body->func_type = JS_PARSE_FUNC_EXPR;
    body->has_simple_parameter_list = body->has_arguments_binding = body->new_target_allowed = true;
    return 0;
}

static void declare_module(JSFunctionDef *body, JSModuleDef *module, int flags)
{
    body->module = module;
    body->eval_type = JS_EVAL_TYPE_MODULE;
    body->func_kind = JS_FUNC_ASYNC;
    body->is_strict_mode = !(flags & SLOPPY);
}

/* Give a module each of `variables`, a name and whether it is constant, that it does not declare itself. */
static int inherit_variables(JSContext *ctx, JSFunctionDef *body, JSValueConst variables)
{
    int64_t count = 0;
    int failed = JS_IsUndefined(variables) ? 0 : JS_GetLength(ctx, variables, &count);
    for (int i = 0; i < count && !failed; i++) {
        JSValue variable = JS_GetPropertyUint32(ctx, variables, i), name = JS_GetPropertyUint32(ctx, variable, 0);
        bool is_const = JS_ToBoolFree(ctx, JS_GetPropertyUint32(ctx, variable, 1));
        JSAtom atom = JS_ValueToAtom(ctx, name);
        if (!find_global_var(body, atom) && find_closure_var(ctx, body, atom) < 0)
            failed = add_closure_var(ctx, body, JS_CLOSURE_MODULE_DECL, INHERITED, atom, is_const, true, JS_VAR_NORMAL) < 0;
        JS_FreeAtom(ctx, atom);
        JS_FreeValue(ctx, name);
        JS_FreeValue(ctx, variable);
    }
    return failed;
}

/* Make `body` start by calling its sixth argument with a closure. The `eval` makes that capture every variable. */
static int show_variables(JSContext *ctx, JSFunctionDef *body, const char *file)
{
    static const char statement[] = "arguments[5](() => { 'use strict'; eval(); });";
    JSParseState parser;
    js_parse_init(ctx, &parser, statement, sizeof statement - 1, file, 1);
    parser.cur_func = body;
    return next_token(&parser) || js_parse_source_element(&parser);
}

/* The bytecode of `source`: the body of `module`, which inherits `parameters`, or else of a function of them. */
static JSValue compile_body(JSContext *ctx, JSValueConst source, JSValueConst filename, JSModuleDef *module,
                            JSValueConst parameters, int flags)
{
    size_t length;
    const char *text = JS_ToCStringLen(ctx, &length, source), *file = JS_ToCString(ctx, filename);
    JSValue bytecode = JS_EXCEPTION;
    if (!text || !file)
        goto done;

    JSParseState parser;
    js_parse_init(ctx, &parser, text, length, file, 1);
    skip_shebang(&parser.buf_ptr, parser.buf_end);
    JSFunctionDef *body = parser.cur_func = js_new_function_def(ctx, NULL, module != NULL, false, file, 1, 1);
    body->has_this_binding = body->arguments_allowed = body->in_function_body = true;
    parser.is_module = module != NULL;
    parser.allow_html_comments = !module;
    int failed = 0;
    if (module)
        declare_module(body, module, flags);
    else
        failed = declare_parameters(ctx, body, parameters);
    if (flags & MAY_AWAIT)
        body->func_kind = JS_FUNC_ASYNC;
    push_scope(&parser);
    body->body_scope = body->scope_level;
    if (flags & SHOWS_VARIABLES && !module)
        failed = failed || show_variables(ctx, body, file);

    parsing.text = text;
    parsing.body = body;
    parsing.flags = flags;
    parsing.has_return = false;
    failed = failed || js_parse_program(&parser) || (module && inherit_variables(ctx, body, parameters));
    parsing.body = NULL;
    if (failed) {
        free_token(&parser, &parser.token);
        js_free_function_def(ctx, body);
        goto done;
    }
    /* A module with a value may give a promise, which only the asynchronous path waits for. */
    if (module)
        module->has_tla = body->has_await || parsing.has_return || (flags & KEEPS_COMPLETION);
    bytecode = js_create_function(ctx, body);
done:
    JS_FreeCString(ctx, text);
    JS_FreeCString(ctx, file);
    return bytecode;
}

NATIVE(compile_function)
{
    JSValue bytecode = compile_body(ctx, argv[0], argv[1], NULL, argv[2], JS_VALUE_GET_INT(argv[3]));
    return JS_IsException(bytecode) ? bytecode : js_closure(ctx, bytecode, NULL, NULL);
}

/* Every function holds a copy of its text. `util.inspect` needs only enough to recognise a class. */
static void make_builtin(JSContext *ctx, JSValueConst value)
{
    if (JS_VALUE_GET_TAG(value) != JS_TAG_FUNCTION_BYTECODE)
        return;
    static const char class_text[] = "class { [native code] }";
    JSFunctionBytecode *function = JS_VALUE_GET_PTR(value);
    bool is_class = function->source && !strncmp(function->source, "class", 5) && strchr(" {", function->source[5]);
    function->side = NEITHER;
    js_free(ctx, function->source);
    function->source = is_class ? js_strdup(ctx, class_text) : NULL;
    function->source_len = is_class ? sizeof class_text - 1 : 0;
    for (int i = 0; i < function->cpool_count; i++)
        make_builtin(ctx, function->cpool[i]);
}

NATIVE(compile_builtin)
{
    JSValue bytecode = compile_body(ctx, argv[0], argv[1], NULL, argv[2], 0);
    make_builtin(ctx, bytecode);
    return JS_IsException(bytecode) ? bytecode : js_closure(ctx, bytecode, NULL, NULL);
}

static const JSCFunctionListEntry compile_functions[] = {
    JS_CFUNC_DEF("compileFunction", 4, compile_function),
    JS_CFUNC_DEF("compileBuiltin", 3, compile_builtin),
};
