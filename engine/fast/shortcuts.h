/* Shortcuts for the interpreter. In WebAssembly, going to the next opcode costs more than most opcodes do: all
   share one indirect jump, behind an epoch check. So these also run the opcodes that commonly come next.

   Each either does its work and returns true, or changes nothing. None throws, runs JavaScript or loops, and the
   bytecode stays as it is, so errors and jumps into the middle of a sequence need no care. */

struct JSStackFrame;
struct JSVarRef;

typedef struct {
    JSContext *ctx;
    uint8_t **pc; /* just after the opcode */
    JSValue **sp;
    JSValue *locals;
    struct JSStackFrame *call;
} Registers;

#define SHORTCUT(name, ...) \
    if (name((Registers){ctx, &pc, &sp, var_buf, sf}, ##__VA_ARGS__)) \
    BREAK

INLINE bool push_locals(Registers vm);
INLINE bool store_and_drop(Registers vm);
INLINE bool store_element(Registers vm);
INLINE bool compare_numbers(Registers vm, int opcode);
INLINE bool wide_remainder(Registers vm);
INLINE bool push_argument(Registers vm, JSValueConst argument);
INLINE bool push_captured(Registers vm, struct JSVarRef **captured, JSValue *arguments);
INLINE bool push_small_int(Registers vm, int number);
INLINE bool load_element(Registers vm);
INLINE bool string_length(Registers vm);
INLINE bool find_method(Registers vm);
