// The system calls that any program with threads needs. None reaches beyond the process and its descriptors.
#include <linux/fcntl.h>
#include <linux/mman.h>
#include <linux/sched.h>

#include "confine.h"

#define THREAD_FLAGS (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)
#define OPTIONAL_THREAD_FLAGS \
    (CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | CLONE_DETACHED)

static void allow_memory(void) {
    ALLOW(__NR_brk, __NR_munmap, __NR_mprotect, __NR_mremap, __NR_madvise);
    allow_if(__NR_mmap, LACKS(3, MAP_SHARED | MAP_GROWSDOWN | MAP_HUGETLB)); // RLIMIT_DATA would miss these
}

static void allow_descriptors(void) {
    ALLOW(__NR_read, __NR_write, __NR_readv, __NR_writev, __NR_close, __NR_fstat);
    // Not F_SETOWN or O_ASYNC, by which the kernel would signal another process.
    allow_if(__NR_fcntl, INT_IS(1, F_GETFD));
    allow_if(__NR_fcntl, INT_IS(1, F_SETFD));
    allow_if(__NR_fcntl, INT_IS(1, F_GETFL));
    allow_if_both(__NR_fcntl, INT_IS(1, F_SETFL), LACKS(2, FASYNC));
    refuse(__NR_ioctl, ENOTTY); // the answer that callers expect of a pipe
}

static void allow_threads(void) {
    ALLOW(__NR_futex, __NR_sched_yield, __NR_sched_getaffinity, __NR_gettid, __NR_getpid, __NR_exit,
          __NR_exit_group);
    allow_if(__NR_clone, (Condition){0, ~(__u32)OPTIONAL_THREAD_FLAGS, THREAD_FLAGS});
    refuse(__NR_clone3, ENOSYS); // a filter cannot read its flags; on this answer, glibc uses clone
}

static void allow_own_signals(void) {
    ALLOW(__NR_rt_sigaction, __NR_rt_sigprocmask, __NR_rt_sigreturn, __NR_sigaltstack, __NR_restart_syscall);
    allow_if(__NR_tgkill, INT_IS(0, SYSCALL(getpid)));
}

void allow_basics(void) {
    allow_memory();
    allow_descriptors();
    allow_threads();
    allow_own_signals();
    ALLOW(__NR_clock_gettime, __NR_clock_getres, __NR_gettimeofday, __NR_clock_nanosleep, __NR_nanosleep);
    ALLOW(__NR_getrandom, __NR_uname);
    allow_if_both(__NR_prlimit64, INT_IS(0, 0), WORD_IS(2, 0)); // to read its own limits
    ALLOW(__NR_getrlimit);
}
