// What the two programs share. They use no C library, so one build serves glibc and musl alike.
// A function that can fail returns what the kernel does: a negative errno.
#pragma once

#include <asm/unistd.h>
#include <linux/audit.h>
#include <linux/errno.h>
#include <linux/types.h>
#include <stddef.h>

// privileges.c
long drop_privileges(void);

// landlock.c. `paths` ends with a null pointer, and `rights` is what stays allowed beneath each.
bool has_landlock(void);
long enter_landlock(const char *const *paths, __u64 rights);

// seccomp.c. Rules are tried in the order of these calls, and a system call that meets none gets EPERM.
typedef struct {
    int argument;
    __u64 mask, value;
} Condition;

#define INT_IS(argument, value) ((Condition){argument, 0xffffffff, value}) // the kernel ignores the high half
#define WORD_IS(argument, value) ((Condition){argument, ~0ULL, value})
#define LACKS(argument, bits) ((Condition){argument, bits, 0})
#define ALLOW(...) allow_each((const short[]){__VA_ARGS__, -1})

void begin_filter(void);
void allow_each(const short *calls);
void allow_if(int call, Condition condition);
void allow_if_both(int call, Condition first, Condition second);
void refuse(int call, int error);
long enter_filter(void);

// basics.c
void allow_basics(void);

// The kernel was built without the call, or a container's own filter refuses it.
static inline bool is_lacking(long result) {
    return result == -ENOSYS || result == -EOPNOTSUPP || result == -EPERM || result == -EACCES;
}

// SYSCALL(name, up to five arguments). The rest are zero.
#define SYSCALL(name, ...) SYSCALL_(__NR_##name __VA_OPT__(, ) __VA_ARGS__, 0, 0, 0, 0, 0)
#define SYSCALL_(call, a, b, c, d, e, ...) system_call(call, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
static inline long system_call(long call, long a, long b, long c, long d, long e) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e;
    __asm__ volatile("syscall" : "+a"(call) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8) : "rcx", "r11", "memory");
    return call;
}
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
static inline long system_call(long call, long a, long b, long c, long d, long e) {
    register long x8 __asm__("x8") = call, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4) : "memory");
    return x0;
}
#endif
