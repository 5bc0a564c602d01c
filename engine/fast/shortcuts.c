/* See shortcuts.h. */

#define PC (*vm.pc)
#define SP (*vm.sp)

INLINE bool is_int(JSValueConst value) { return JS_VALUE_GET_TAG(value) == JS_TAG_INT; }

INLINE void take_short_jump(Registers vm)
{
    if (PC[0] == OP_goto8)
        PC = jump_by(vm.call, PC + 1, (int8_t)PC[1]);
}

/* Pushes a condition, unless the next opcode would only branch on it. */
INLINE void branch_on(Registers vm, bool holds)
{
    if (PC[0] != OP_if_false8)
        *SP++ = js_bool(holds);
    else if (holds)
        PC += 2;
    else
        PC = jump_by(vm.call, PC + 1, (int8_t)PC[1]);
}

/* A read of a `let` or `const` and of the one after it, or all of `local++;`. */
INLINE bool push_locals(Registers vm)
{
    JSValue *local = vm.locals + get_u16(PC), value = *local;
    if (unlikely(JS_IsUninitialized(value)))
        return false;
    if (PC[2] == OP_post_inc && PC[3] == OP_put_loc_check && get_u16(PC + 4) == get_u16(PC) && PC[6] == OP_drop &&
        is_int(value) && JS_VALUE_GET_INT(value) != INT32_MAX) {
        *local = js_int32(JS_VALUE_GET_INT(value) + 1);
        PC += 7;
        take_short_jump(vm);
        return true;
    }
    *SP++ = js_dup(value);
    PC += 2;
    if (PC[0] == OP_get_loc_check && likely(!JS_IsUninitialized(value = vm.locals[get_u16(PC + 1)]))) {
        *SP++ = js_dup(value);
        PC += 3;
    }
    return true;
}

INLINE bool is_small_int_opcode(int opcode) { return opcode >= OP_push_0 && opcode <= OP_push_7; }

/* A literal, and the `+`, `-` or `<` that takes it. */
INLINE bool push_small_int(Registers vm, int number)
{
    int next = PC[0];
    if ((next == OP_add || next == OP_sub) && is_int(SP[-1])) {
        int64_t result = (int64_t)JS_VALUE_GET_INT(SP[-1]) + (next == OP_add ? number : -number);
        if (likely(result == (int32_t)result)) {
            SP[-1] = js_int32(result);
            PC++;
            return true;
        }
    } else if (next == OP_lt && is_int(SP[-1])) {
        PC++;
        branch_on(vm, JS_VALUE_GET_INT(*--SP) < number);
        return true;
    }
    *SP++ = js_int32(number);
    return true;
}

INLINE bool push_argument(Registers vm, JSValueConst argument)
{
    *SP++ = js_dup(argument);
    return !is_small_int_opcode(PC[0]) || push_small_int(vm, *PC++ - OP_push_0);
}

/* A captured `let` or `const`, and the first argument if that comes next, as it often does in a call. */
INLINE bool push_captured(Registers vm, JSVarRef **captured, JSValue *arguments)
{
    JSValue value = *captured[get_u16(PC)]->pvalue;
    if (unlikely(JS_IsUninitialized(value)))
        return false;
    *SP++ = js_dup(value);
    PC += 2;
    if (PC[0] != OP_get_arg0)
        return true;
    PC++;
    return push_argument(vm, arguments[0]);
}

/* The end of `local = value;`. */
INLINE bool store_and_drop(Registers vm)
{
    if (PC[0] != OP_put_loc_check || PC[3] != OP_drop)
        return false;
    JSValue *local = vm.locals + get_u16(PC + 1), old = *local;
    if (unlikely(JS_IsUninitialized(old)))
        return false;
    *local = *--SP;
    JS_FreeValue(vm.ctx, old);
    PC += 4;
    take_short_jump(vm);
    return true;
}

/* `typedArray[index] = number`. The count of a detached or shrunken array is kept up to date. */
INLINE bool store_element(Registers vm)
{
    if (!JS_IsObject(SP[-3]) || !is_int(SP[-2]))
        return false;
    JSObject *array = JS_VALUE_GET_OBJ(SP[-3]);
    uint32_t index = JS_VALUE_GET_INT(SP[-2]);
    int kind = array->class_id;
    if (!is_typed_array(kind) || index >= array->u.array.count || typed_array_is_immutable(array))
        return false;
    JSValue value = SP[-1];
    double number;
    if (is_int(value) && (kind == JS_CLASS_UINT8_ARRAY || kind == JS_CLASS_INT8_ARRAY))
        array->u.array.u.uint8_ptr[index] = JS_VALUE_GET_INT(value);
    else if (is_int(value) && (kind == JS_CLASS_UINT32_ARRAY || kind == JS_CLASS_INT32_ARRAY))
        array->u.array.u.uint32_ptr[index] = JS_VALUE_GET_INT(value);
    else if (kind == JS_CLASS_FLOAT64_ARRAY && js_arith_to_float64(value, &number))
        array->u.array.u.double_ptr[index] = number;
    else
        return false;
    JS_FreeValue(vm.ctx, SP[-3]);
    SP -= 3;
    return true;
}

INLINE bool load_element(Registers vm)
{
    if (!JS_IsObject(SP[-2]) || !is_int(SP[-1]))
        return false;
    JSValue owner = SP[-2];
    JSObject *array = JS_VALUE_GET_OBJ(owner);
    uint32_t index = JS_VALUE_GET_INT(SP[-1]);
    int kind = array->class_id;
    if (!is_typed_array(kind) || index >= array->u.array.count)
        return false;
    if (kind == JS_CLASS_UINT8_ARRAY)
        SP[-2] = js_int32(array->u.array.u.uint8_ptr[index]);
    else if (kind == JS_CLASS_INT32_ARRAY)
        SP[-2] = js_int32(array->u.array.u.int32_ptr[index]);
    else if (kind == JS_CLASS_FLOAT64_ARRAY)
        SP[-2] = js_float64(array->u.array.u.double_ptr[index]);
    else
        return false;
    JS_FreeValue(vm.ctx, owner);
    SP--;
    return true;
}

INLINE bool string_length(Registers vm)
{
    JSValue string = SP[-1];
    if (JS_VALUE_GET_TAG(string) != JS_TAG_STRING)
        return false;
    SP[-1] = js_int32(JS_VALUE_GET_STRING(string)->len);
    JS_FreeValue(vm.ctx, string);
    return true;
}

/* A method of a string or an array, which QuickJS looks up the slow way in case its name is an index. */
INLINE bool find_method(Registers vm)
{
    JSAtom name = get_u32(PC);
    JSProperty *property;
    JSObject *prototype;
    if (JS_IsObject(SP[-1])) {
        JSObject *array = JS_VALUE_GET_OBJ(SP[-1]);
        if (array->class_id != JS_CLASS_ARRAY || find_own_property(&property, array, name))
            return false;
        prototype = array->shape->proto;
    } else if (JS_IsString(SP[-1]) && name != JS_ATOM_length) {
        prototype = JS_VALUE_GET_OBJ(vm.ctx->class_proto[JS_CLASS_STRING]);
    } else {
        return false;
    }
    if (!prototype || __JS_AtomIsTaggedInt(name))
        return false;
    JSShapeProperty *found = find_own_property(&property, prototype, name);
    if (!found || found->flags & JS_PROP_TMASK)
        return false;
    *SP++ = js_dup(property->u.value);
    PC += 4;
    return true;
}

#define COMPARE(opcode, a, b)                                    \
    (opcode == OP_lt                             ? a < b         \
     : opcode == OP_lte                          ? a <= b        \
     : opcode == OP_gt                           ? a > b         \
     : opcode == OP_gte                          ? a >= b        \
     : opcode == OP_eq || opcode == OP_strict_eq ? a == b        \
                                                 : a != b)

/* A comparison, and the branch on it. */
INLINE bool compare_numbers(Registers vm, int opcode)
{
    bool holds;
    double left, right;
    if (likely(JS_VALUE_IS_BOTH_INT(SP[-2], SP[-1])))
        holds = COMPARE(opcode, JS_VALUE_GET_INT(SP[-2]), JS_VALUE_GET_INT(SP[-1]));
    else if (js_arith_to_float64(SP[-2], &left) && js_arith_to_float64(SP[-1], &right))
        holds = COMPARE(opcode, left, right);
    else
        return false;
    SP -= 2;
    branch_on(vm, holds);
    return true;
}

/* `%` of whole numbers past 32 bits, as in a hash or a random generator. fmod takes a step for each bit. */
INLINE bool wide_remainder(Registers vm)
{
    double left, right;
    if (JS_VALUE_IS_BOTH_INT(SP[-2], SP[-1]) || !js_arith_to_float64(SP[-2], &left) ||
        !js_arith_to_float64(SP[-1], &right) || !(left >= 1 && left < 0x1p63 && right >= 1 && right < 0x1p63))
        return false;
    int64_t dividend = left, divisor = right;
    if (dividend != left || divisor != right)
        return false;
    SP[-2] = js_int64(dividend % divisor);
    SP--;
    return true;
}

#undef COMPARE
#undef PC
#undef SP
