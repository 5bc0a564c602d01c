// confine.so, with which a Python worker confines itself. worker/confinement.py calls it.
#include <linux/fcntl.h>
#include <linux/landlock.h>

#include "confine.h"

#define EXPORT __attribute__((visibility("default")))

enum { SECCOMP = 1, LANDLOCK = 2 };

// What Python, the C libraries and wasmtime need beyond the basics.
static void allow_python(void) {
    ALLOW(__NR_pread64, __NR_lseek, __NR_ppoll, __NR_pselect6);
#ifdef __x86_64__
    ALLOW(__NR_poll, __NR_select, __NR_time);
#endif
    // For the sockets that it is handed. Without sendmsg, it can pass no descriptor on.
    ALLOW(__NR_recvmsg, __NR_recvfrom, __NR_shutdown, __NR_getsockname);
    allow_if(__NR_sendto, WORD_IS(4, 0)); // with no address
    ALLOW(__NR_set_robust_list, __NR_rseq, __NR_membarrier);
    ALLOW(__NR_sysinfo, __NR_getrusage, __NR_getppid, __NR_getuid, __NR_geteuid, __NR_getgid, __NR_getegid);
    // On this answer, wasmtime copies a module's data where it would have mapped it, and Rust uses fstat.
    refuse(__NR_memfd_create, ENOSYS);
    refuse(__NR_statx, ENOSYS);
}

// Only under Landlock, since a filter cannot read a path. Landlock does not see an open with O_PATH.
static void allow_imports(void) {
    const __u32 more_than_reading = O_ACCMODE | O_CREAT | O_TRUNC | O_PATH | __O_TMPFILE;
    allow_if(__NR_openat, LACKS(2, more_than_reading));
    ALLOW(__NR_newfstatat, __NR_getdents64);
#ifdef __x86_64__
    allow_if(__NR_open, LACKS(1, more_than_reading));
    ALLOW(__NR_stat, __NR_lstat, __NR_getdents);
#endif
}

EXPORT bool confine_has_landlock(void) {
    return has_landlock();
}

// Returns the layers in force. `readable` ends with a null pointer. The process must have one thread.
EXPORT long confine_worker(const char *const *readable) {
    long error = drop_privileges();
    if (error) return error;

    long landlock = enter_landlock(readable, LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR);
    if (landlock && !is_lacking(landlock)) return landlock;

    begin_filter();
    allow_basics();
    allow_python();
    if (!landlock && *readable) allow_imports();
    long seccomp = enter_filter();
    if (seccomp && !is_lacking(seccomp)) return seccomp;

    return (seccomp ? 0 : SECCOMP) | (landlock ? 0 : LANDLOCK);
}
