/* Numbers in bases other than 10, where the standard leaves the last digits open. These are V8's. */

#define MOST_DIGITS 1100 /* on either side of the point, in base 2 */

static JSValue number_in_radix(JSContext *ctx, double number, int radix)
{
    char text[2 * MOST_DIGITS], *point = text + MOST_DIGITS, *start = point, *end = point + 1;
    double size = fabs(number), whole = floor(size), fraction = size - whole;

    /* Digits stop once they tell this number from the next one. */
    double margin = fmax(0.5 * (nextafter(size, INFINITY) - size), 0x1p-1074);
    while (fraction >= margin) {
        fraction *= radix;
        margin *= radix;
        int digit = fraction;
        fraction -= digit;
        *end++ = digit;
        if ((fraction > 0.5 || (fraction == 0.5 && digit & 1)) && fraction + margin > 1) {
            while (end > point + 1 && ++end[-1] == radix)
                end--;
            whole += end == point + 1;
            break;
        }
    }

    for (; whole / radix >= 0x1p53; whole /= radix)
        *--start = 0;
    do {
        double rest = fmod(whole, radix); /* not always whole, since the step before may have rounded */
        *--start = rest;
        whole = (whole - rest) / radix;
    } while (whole > 0);

    for (char *at = start; at < end; at++)
        *at = at == point ? '.' : "0123456789abcdefghijklmnopqrstuvwxyz"[(int)*at];
    if (number < 0)
        *--start = '-';
    return JS_NewStringLen(ctx, start, (end == point + 1 ? point : end) - start);
}
