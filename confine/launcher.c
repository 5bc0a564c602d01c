// `confined PROGRAM ARGUMENTS...` confines itself, and then becomes PROGRAM, a static Go binary: esbuild.
#include <linux/landlock.h>

#include "confine.h"

#define CANNOT_RUN 126 // a shell's exit code for it

// What Go's runtime needs beyond the basics.
static void allow_go(void) {
    ALLOW(__NR_epoll_create1, __NR_epoll_ctl, __NR_epoll_pwait, __NR_eventfd2);
#ifdef __x86_64__
    ALLOW(__NR_arch_prctl);
#endif
}

static void print(const char *text) {
    const char *end = text;
    while (*end) end++;
    SYSCALL(write, 2, text, end - text);
}

static void check(long result, const char *step) {
    if (result >= 0) return;
    char digits[8] = {}, *first = digits + sizeof digits - 1;
    for (long error = -result; error; error /= 10) *--first = '0' + error % 10;
    const char *parts[] = {"could not ", step, " (errno ", first, ")\n", NULL};
    for (const char **part = parts; *part; part++) print(*part);
    SYSCALL(exit_group, CANNOT_RUN);
}

static void check_layer(long result, const char *step) {
    if (!is_lacking(result)) check(result, step);
}

// The kernel leaves the count of arguments on the stack, then the arguments, then the environment.
__attribute__((used)) static void launch(long *stack) {
    long count = stack[0];
    const char **arguments = (const char **)stack + 1, **environment = arguments + count + 1;
    check(count < 2 ? -EINVAL : 0, "start: the usage is `confined PROGRAM ARGUMENTS...`");
    const char *program = arguments[1];

    // execve ignores a fourth argument, but the filter sees it. The program never learns it, so it cannot exec.
    __u64 password;
    check(SYSCALL(getrandom, &password, sizeof password), "get random bytes");

    check(drop_privileges(), "drop privileges");
    const char *only_file[] = {program, NULL};
    check_layer(enter_landlock(only_file, LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE),
                "enter Landlock");
    begin_filter();
    allow_basics();
    allow_go();
    allow_if(__NR_execve, WORD_IS(3, password));
    check_layer(enter_filter(), "enter seccomp");

    check(SYSCALL(execve, program, arguments + 1, environment, password), "start the program");
}

__attribute__((naked)) void _start(void) {
#ifdef __x86_64__
    __asm__("mov %%rsp, %%rdi; call %P0" : : "i"(launch));
#else
    __asm__("mov x0, sp; bl %0" : : "S"(launch));
#endif
}
