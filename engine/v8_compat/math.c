/* The Math functions whose last digit differs between our C library and V8, by the formulas that V8 evaluates. */

static double v8_log(double x)
{
    if (!(x > 0) || isinf(x))
        return log(x);
    const double ln2_high = 6.93147180369123816490e-01, ln2_low = 1.90821492927058770002e-10;
    int exponent;
    double mantissa = frexp(x, &exponent) * 2;
    int32_t top_bits = (mantissa - 1) * 0x100000;
    bool is_halved = top_bits >= 0x6a09c; /* so that it lies between √½ and √2 */
    double k = exponent - !is_halved, f = (is_halved ? mantissa / 2 : mantissa) - 1;
    if (((top_bits + 2) & 0xfffff) < 3)
        return k * ln2_high - ((f * f * (0.5 - 0.33333333333333333 * f) - k * ln2_low) - f);
    double s = f / (2 + f), z = s * s, w = z * z, half_square = 0.5 * f * f;
    double series = z * (6.666666666666735130e-01 +
                         w * (2.857142874366239149e-01 + w * (1.818357216161805012e-01 + w * 1.479819860511658591e-01))) +
                    w * (3.999999999940941908e-01 + w * (2.222219843214978396e-01 + w * 1.531383769920937332e-01));
    if (top_bits >= 0x6147a && top_bits <= 0x6b851)
        return k * ln2_high - ((half_square - (s * (half_square + series) + k * ln2_low)) - f);
    return k * ln2_high - ((s * (f - series) - k * ln2_low) - f);
}

static double v8_log10(double x)
{
    if (!(x > 0) || isinf(x))
        return log(x);
    int exponent = ilogb(x);
    exponent += exponent < 0;
    double low = exponent * 3.69423907715893078616e-13 + 4.34294481903251816668e-01 * v8_log(scalbn(x, -exponent));
    return low + exponent * 3.01029995663611771306e-01;
}

static uint32_t high_word(double x) { return float64_as_uint64(fabs(x)) >> 32; }

static double v8_log1p(double x)
{
    if (!(x > -1) || isinf(x))
        return log1p(x);
    if (fabs(x) < 0x1p-29)
        return x - x * x * 0.5;
    const double ln2_high = 6.93147180369123816490e-01, ln2_low = 1.90821492927058770002e-10;
    double k = 0, f = x, lost = 0;
    bool is_near_power = false;
    if (high_word(x) > (x > 0 ? 0x3fda8279 : 0x3fd2bec4)) {
        int exponent;
        double sum = x < 0x1p53 ? 1 + x : x, mantissa = frexp(sum, &exponent) * 2;
        int32_t top_bits = high_word(mantissa) & 0xfffff;
        bool is_halved = top_bits >= 0x6a09e;
        lost = x < 0x1p53 ? (exponent > 1 ? 1 - (sum - x) : x - (sum - 1)) / sum : 0;
        k = exponent - !is_halved;
        f = (is_halved ? mantissa / 2 : mantissa) - 1;
        is_near_power = top_bits == 0 || top_bits > 0xffffc;
    }
    double half_square = 0.5 * f * f, low = k ? k * ln2_low + lost : 0, s = f / (2 + f), z = s * s;
    if (is_near_power)
        return k * ln2_high - ((half_square * (1 - 0.66666666666666666 * f) - low) - f);
    double tail = 1.818357216161805012e-01 + z * (1.531383769920937332e-01 + z * 1.479819860511658591e-01);
    double series = z * (6.666666666666735130e-01 +
                         z * (3.999999999940941908e-01 +
                              z * (2.857142874366239149e-01 + z * (2.222219843214978396e-01 + z * tail))));
    return k * ln2_high - ((half_square - (s * (half_square + series) + low)) - f);
}

/* An angle as whole quarter turns and a rest of at most π/4, which is `high + low`. */
typedef struct {
    int quarters;
    double high, low;
} Angle;

#define LAST_REDUCED_WORD 0x413921fb /* 2^19 quarter turns */

static Angle reduce_angle(double size)
{
    if (high_word(size) <= 0x3fe921fb)
        return (Angle){0, size, 0};
    /* π/2 in pieces of 33 bits, each with what remains after it. */
    static const double pieces[][2] = {{1.57079632673412561417e+00, 6.07710050650619224932e-11},
                                       {6.07710050630396597660e-11, 2.02226624879595063154e-21},
                                       {2.02226624871116645580e-21, 8.47842766036889956997e-32}};
    int quarters = size * M_2_PI + 0.5;
    double rest = size - quarters * pieces[0][0], excess = quarters * pieces[0][1];
    bool may_cancel = quarters >= 32 || high_word(size) == high_word(quarters * M_PI_2);
    for (int i = 1; i < 3 && may_cancel; i++) {
        int cancelled_bits = (int)(high_word(size) >> 20) - (int)(high_word(rest - excess) >> 20);
        if (cancelled_bits <= (i == 1 ? 16 : 49))
            break;
        double before = rest, piece = quarters * pieces[i][0];
        rest -= piece;
        excess = quarters * pieces[i][1] - ((before - rest) - piece);
    }
    return (Angle){quarters, rest - excess, (rest - (rest - excess)) - excess};
}

static double sine_of_rest(Angle angle)
{
    const double first = -1.66666666666666324348e-01;
    double x = angle.high, z = x * x, cube = z * x;
    double tail = 2.75573137070700676789e-06 + z * (-2.50507602534068634195e-08 + z * 1.58969099521155010221e-10);
    double series = 8.33333333332248946124e-03 + z * (-1.98412698298579493134e-04 + z * tail);
    if (!angle.quarters)
        return x + cube * (first + z * series);
    return x - ((z * (0.5 * angle.low - cube * series) - angle.low) - cube * first);
}

static double cosine_of_rest(Angle angle)
{
    double x = angle.high, z = x * x;
    double tail = -2.75573143513906633035e-07 + z * (2.08757232129817482790e-09 + z * -1.13596475577881948265e-11);
    double series =
        z * (4.16666666666666019037e-02 + z * (-1.38888888888741095749e-03 + z * (2.48015872894767294178e-05 + z * tail)));
    uint64_t word = high_word(x);
    double shift = word < 0x3fd33333 ? 0 : word > 0x3fe90000 ? 0.28125 : uint64_as_float64(word << 32) / 4;
    return (1 - shift) - ((0.5 * z - shift) - (z * series - x * angle.low));
}

static double turned_sine(double size, int more_quarters)
{
    Angle angle = reduce_angle(size);
    int quarters = angle.quarters + more_quarters;
    double value = quarters & 1 ? cosine_of_rest(angle) : sine_of_rest(angle);
    return quarters & 2 ? -value : value;
}

static double v8_sin(double x) { return high_word(x) > LAST_REDUCED_WORD ? sin(x) : turned_sine(fabs(x), signbit(x) ? 2 : 0); }

static double v8_cos(double x) { return high_word(x) > LAST_REDUCED_WORD ? cos(x) : turned_sine(fabs(x), 1); }

static double v8_tanh(double x)
{
    double size = fabs(x);
    if (!(size >= 0x1p-28 && size < 22))
        return size < 1 ? x : tanh(x);
    double t = expm1(size >= 1 ? 2 * size : -2 * size);
    return copysign(size >= 1 ? 1 - 2 / (t + 2) : -t / (t + 2), x);
}

static double v8_exp(double x) { return x == 1 ? M_E : exp(x); }

#define LOG_OF_LARGEST 709.7822265625

static double v8_sinh(double x)
{
    double size = fabs(x);
    if (!(size >= 0x1p-28 && size <= LOG_OF_LARGEST))
        return sinh(x);
    double t = expm1(size);
    return copysign(0.5, x) * (size >= 22 ? exp(size) : size < 1 ? 2 * t - t * t / (t + 1) : t + t / (t + 1));
}

static double v8_cosh(double x)
{
    double size = fabs(x);
    if (!(size <= LOG_OF_LARGEST))
        return cosh(x);
    double t = size < M_LN2 / 2 ? expm1(size) : v8_exp(size);
    return size < M_LN2 / 2 ? 1 + t * t / (2 * (1 + t)) : 0.5 * t + 0.5 / t;
}

static double v8_asinh(double x)
{
    double size = fabs(x), square = x * x;
    if (!(size >= 0x1p-28 && size <= 0x1p28))
        return size < 1 ? x : copysign(v8_log(size) + M_LN2, x);
    return copysign(size > 2 ? v8_log(2 * size + 1 / (sqrt(square + 1) + size))
                             : v8_log1p(size + square / (1 + sqrt(1 + square))), x);
}

static double v8_acosh(double x)
{
    if (!(x > 2))
        return x >= 1 ? v8_log1p((x - 1) + sqrt(2 * (x - 1) + (x - 1) * (x - 1))) : NAN;
    return x >= 0x1p28 ? v8_log(x) + M_LN2 : v8_log(2 * x - 1 / (x + sqrt(x * x - 1)));
}

/* A compensated sum of squares, scaled by the largest argument. */
NATIVE(v8_hypot)
{
    double few[4], *sizes = argc <= countof(few) ? few : js_malloc(ctx, argc * sizeof *sizes);
    double largest = 0, sum = 0, lost = 0;
    bool has_nan = false, failed = !sizes;
    for (int i = 0; i < argc && !(failed = failed || JS_ToFloat64(ctx, sizes + i, argv[i])); i++) {
        has_nan |= isnan(sizes[i]);
        largest = fmax(largest, fabs(sizes[i]));
    }
    for (int i = 0; i < argc && !failed; i++) {
        double scaled = sizes[i] / largest, term = scaled * scaled - lost, total = sum + term;
        lost = (total - sum) - term;
        sum = total;
    }
    if (sizes != few)
        js_free(ctx, sizes);
    if (failed)
        return JS_EXCEPTION;
    return js_number(isinf(largest) ? largest : has_nan ? NAN : largest ? sqrt(sum) * largest : 0);
}

static void install_math(JSContext *ctx)
{
    static const struct {
        const char *name;
        JSCFunctionType code;
    } functions[] = {
        {"log", {.f_f = v8_log}},   {"log10", {.f_f = v8_log10}}, {"tanh", {.f_f = v8_tanh}},
        {"cosh", {.f_f = v8_cosh}}, {"asinh", {.f_f = v8_asinh}}, {"acosh", {.f_f = v8_acosh}},
        {"sin", {.f_f = v8_sin}},   {"cos", {.f_f = v8_cos}},     {"log1p", {.f_f = v8_log1p}},
        {"exp", {.f_f = v8_exp}},   {"sinh", {.f_f = v8_sinh}},
    };
    JSValue math = JS_GetPropertyStr(ctx, ctx->global_obj, "Math");
    for (int i = 0; i < countof(functions); i++) {
        const char *name = functions[i].name;
        JS_SetPropertyStr(ctx, math, name, JS_NewCFunction2(ctx, functions[i].code.generic, name, 1, JS_CFUNC_f_f, 0));
    }
    JS_SetPropertyStr(ctx, math, "hypot", JS_NewCFunction(ctx, v8_hypot, "hypot", 2));
    JS_FreeValue(ctx, math);
}
