// Writes rules as a seccomp filter. Between two rules, the accumulator holds the number of the call.
#include <linux/filter.h>
#include <linux/seccomp.h>

#include "confine.h"

static struct sock_filter program[BPF_MAXINSNS];
static unsigned short length;

static void emit(__u16 code, __u32 operand, __u8 skip_if_true, __u8 skip_if_false) {
    program[length++] = (struct sock_filter)BPF_JUMP(code, operand, skip_if_true, skip_if_false);
}

#define LOAD(field, plus) emit(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + (plus), 0, 0)
#define AND(mask) emit(BPF_ALU | BPF_AND | BPF_K, mask, 0, 0)
#define SKIP_IF(test, value, count) emit(BPF_JMP | (test) | BPF_K, value, count, 0)
#define SKIP_UNLESS(test, value, count) emit(BPF_JMP | (test) | BPF_K, value, 0, count)
#define ANSWER(verdict) emit(BPF_RET | BPF_K, verdict, 0, 0)

// The same number means another call under another architecture, such as i386 or x32 on x86-64.
void begin_filter(void) {
    length = 0;
    LOAD(arch, 0);
    SKIP_IF(BPF_JEQ, ARCHITECTURE, 1);
    ANSWER(SECCOMP_RET_KILL_PROCESS);
    LOAD(nr, 0);
#ifdef __x86_64__
    SKIP_UNLESS(BPF_JSET, __X32_SYSCALL_BIT, 1);
    ANSWER(SECCOMP_RET_KILL_PROCESS);
#endif
}

void allow_each(const short *calls) {
    int count = 0;
    while (calls[count] >= 0) count++;
    while (--count) SKIP_IF(BPF_JEQ, *calls++, count); // to the answer
    SKIP_UNLESS(BPF_JEQ, *calls, 1);
    ANSWER(SECCOMP_RET_ALLOW);
}

// A jump whose distance is not yet known. Real ones are shorter.
#define TO_END_OF_RULE 255

static void require(Condition condition) {
    for (int half = 0; half < 2; half++) {
        __u32 mask = condition.mask >> 32 * half, value = condition.value >> 32 * half;
        if (!mask) continue;
        LOAD(args[condition.argument], 4 * half); // both architectures are little-endian
        AND(mask);
        SKIP_UNLESS(BPF_JEQ, value, TO_END_OF_RULE);
    }
}

void allow_if_both(int call, Condition first, Condition second) {
    int start = length;
    SKIP_UNLESS(BPF_JEQ, call, TO_END_OF_RULE);
    require(first);
    require(second);
    ANSWER(SECCOMP_RET_ALLOW);
    for (int at = start; at < length; at++)
        if (program[at].jf == TO_END_OF_RULE) program[at].jf = length - at - 1;
    LOAD(nr, 0);
}

void allow_if(int call, Condition condition) {
    allow_if_both(call, condition, (Condition){});
}

void refuse(int call, int error) {
    SKIP_UNLESS(BPF_JEQ, call, 1);
    ANSWER(SECCOMP_RET_ERRNO | error);
}

long enter_filter(void) {
    // A kernel without filters says EINVAL, as it would of a mistake in ours. One that has them tries to read.
    if (SYSCALL(seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) != -EFAULT) return -ENOSYS;
    ANSWER(SECCOMP_RET_ERRNO | EPERM);
    struct sock_fprog filter = {length, program};
    return SYSCALL(seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter);
}
