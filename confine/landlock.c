// Landlock: no file but the listed ones, no port, and no signal or abstract socket outside this process.
#include <asm/statfs.h>
#include <linux/fcntl.h>
#include <linux/landlock.h>
#include <linux/magic.h>

#include "confine.h"

#define UP_TO(last_bit) (((last_bit) << 1) - 1)

bool has_landlock(void) {
    return SYSCALL(landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) > 0;
}

// Each version of Landlock adds higher bits. So drop bits from the top until this kernel knows them all.
static void set_known_bits(struct landlock_ruleset_attr *trial, __u64 *field, __u64 bits) {
    for (*field = bits; *field; *field >>= 1) {
        long ruleset = SYSCALL(landlock_create_ruleset, trial, sizeof *trial);
        if (ruleset >= 0) SYSCALL(close, ruleset);
        if (ruleset != -EINVAL && ruleset != -E2BIG) break;
    }
}

static long new_ruleset(void) {
    struct landlock_ruleset_attr denied = {};
    set_known_bits(&denied, &denied.handled_access_fs, UP_TO(LANDLOCK_ACCESS_FS_RESOLVE_UNIX));
    set_known_bits(&denied, &denied.handled_access_net, UP_TO(LANDLOCK_ACCESS_NET_CONNECT_SEND_UDP));
    set_known_bits(&denied, &denied.scoped, UP_TO(LANDLOCK_SCOPE_SIGNAL));
    return SYSCALL(landlock_create_ruleset, &denied, sizeof denied);
}

// A rule names an inode. 9p, which serves /mnt/c under WSL, makes a new one for a path that nobody holds open.
static bool must_stay_open(long file) {
    struct statfs system;
    return !SYSCALL(fstatfs, file, &system) && system.f_type == V9FS_MAGIC;
}

static long allow_beneath(long ruleset, const char *path, __u64 rights) {
    long file = SYSCALL(openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
    if (file == -ENOENT || file == -ENOTDIR || file == -EACCES || file == -ELOOP) return 0; // nothing to allow
    if (file < 0) return file;
    struct landlock_path_beneath_attr rule = {.allowed_access = rights, .parent_fd = file};
    long error = SYSCALL(landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule);
    if (error == -EINVAL) { // it is not a folder
        rule.allowed_access &= ~LANDLOCK_ACCESS_FS_READ_DIR;
        error = SYSCALL(landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule);
    }
    if (!must_stay_open(file)) SYSCALL(close, file);
    return error;
}

long enter_landlock(const char *const *paths, __u64 rights) {
    if (!has_landlock()) return -ENOSYS;
    long ruleset = new_ruleset(), error = 0;
    if (ruleset < 0) return ruleset;
    while (*paths && !error) error = allow_beneath(ruleset, *paths++, rights);
    if (!error) error = SYSCALL(landlock_restrict_self, ruleset);
    SYSCALL(close, ruleset);
    return error;
}
