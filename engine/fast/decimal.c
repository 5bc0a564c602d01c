/* Everyday numbers to and from decimal, exactly, in 64-bit arithmetic. The rest go to the general routines. */

#define HIDDEN_BIT (1ULL << 52)
#define EXPONENT_BIAS 1075 /* a double is its significand times two to the power of its exponent less this */
#define LONGEST_NUMBER 32

/* `digits` / 10^`places`, correctly rounded. False if that takes more than we have here. */
static bool divide_by_power_of_ten(uint64_t digits, int places, double *result)
{
    if (places > 22) /* the last power of ten that a double holds */
        return false;
    int64_t fives = 1;
    for (int i = 0; i < places; i++)
        fives *= 5;
    *result = (double)digits / ((double)fives * (1 << places));
    if (digits <= 2 * HIDDEN_BIT || places == 0)
        return true;

    /* That rounded twice. The error is so small that the low 64 bits of each side tell it exactly. */
    uint64_t bits = float64_as_uint64(*result), significand = bits % HIDDEN_BIT + HIDDEN_BIT;
    int shift = EXPONENT_BIAS - (int)(bits >> 52) - places;
    if (shift < 0 || shift > 63 || significand < HIDDEN_BIT + 4 || significand > 2 * HIDDEN_BIT - 4)
        return false;
    int64_t error = (digits << shift) - significand * fives;
    for (; 2 * error > fives; error -= fives)
        bits++;
    for (; 2 * error < -fives; error += fives)
        bits--;
    *result = uint64_as_float64(bits);
    return true;
}

/* Steele and White's method: stop at the first digit that tells the number from its neighbours. */
static int write_short_decimal(char *out, double number)
{
    uint64_t bits = float64_as_uint64(fabs(number)), significand = bits % HIDDEN_BIT + HIDDEN_BIT;
    int point = EXPONENT_BIAS - (int)(bits >> 52), length = 0;
    if (point < 1 || point > 61)
        return 0;
    if (number < 0)
        out[length++] = '-';
    length += u64toa(out + length, significand >> point);
    uint64_t rest = significand & ((1ULL << point) - 1), spacing = 1;
    if (rest == 0)
        return length;
    out[length++] = '.';
    for (;;) {
        uint64_t one = 1ULL << --point;
        rest *= 5;
        spacing *= 5;
        char digit = '0' + (rest >> point);
        rest &= one - 1;
        if (2 * rest == one && one < spacing)
            return 0; /* two answers are as near */
        bool is_nearer_above = 2 * rest > one;
        bool is_enough = 2 * (is_nearer_above ? one - rest : rest) < spacing;
        out[length++] = digit + (is_enough && is_nearer_above);
        if (is_enough)
            return length;
    }
}

/* What `String(number)` gives, in at most LONGEST_NUMBER bytes. Returns its length. */
static int write_number(char *out, double number)
{
    JSDTOATempMem scratch;
    int length = write_short_decimal(out, number);
    return length ? length : js_dtoa(out, number, 10, 0, JS_DTOA_FORMAT_FREE, &scratch);
}
