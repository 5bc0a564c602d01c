/* The plain parser and writer of JSON, for `--each`, where no number may change on its way through.

   Each gives undefined for what it gives up on. guest/records/ then does the work, as it does in a plain build. */

NATIVE(parse_exact_json)
{
    JSValue value;
    return parse_json_text(ctx, argv[0], true, &value) ? value : JS_UNDEFINED;
}

NATIVE(to_exact_json)
{
    JsonWriter writer;
    start_json_writer(&writer, ctx, JS_VALUE_GET_INT(argv[1]), true);
    if (write_json_value(&writer, argv[0]) || writer.out.error_status) {
        string_buffer_putc8(&writer.out, '\n');
        return string_buffer_end(&writer.out);
    }
    string_buffer_free(&writer.out);
    return JS_UNDEFINED;
}

static const JSCFunctionListEntry record_functions[] = {
    JS_CFUNC_DEF("parseExactJson", 1, parse_exact_json),
    JS_CFUNC_DEF("toExactJsonLine", 2, to_exact_json),
};
