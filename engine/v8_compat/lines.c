/* Counting the lines that QuickJS overlooks. */

static void start_line(JSParseState *parser, const uint8_t *start)
{
    parser->line_num++;
    parser->line_start = parser->mark = start;
    parser->eol = start - 1;
}

static bool count_separator(JSParseState *parser, uint32_t character, const uint8_t *after)
{
    bool is_separator = character == CP_LS || character == CP_PS;
    if (is_separator)
        start_line(parser, after);
    return is_separator;
}
