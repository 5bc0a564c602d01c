// What every Linux can take away: new privileges, capabilities and resources.
#include <linux/capability.h>
#include <linux/prctl.h>
#include <linux/resource.h>

#include "confine.h"

#define MOST_DESCRIPTORS 1280 // one for each of a thousand runs, and some to spare

// Root may need these to read an installation that another user owns. Landlock still decides what it opens.
#define KEPT_CAPABILITIES (1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH)

static long set_limit(int resource, __u64 most) {
    struct rlimit64 limit;
    long error = SYSCALL(prlimit64, 0, resource, NULL, &limit);
    if (error) return error;
    if (limit.rlim_max > most) limit.rlim_max = most;
    limit.rlim_cur = limit.rlim_max;
    return SYSCALL(prlimit64, 0, resource, &limit, NULL);
}

static long drop_capabilities(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[2];
    long error = SYSCALL(capget, &header, held);
    if (error) return error;
    // A service manager may kill a process for calling capset, so an ordinary user's does not.
    if (!(held[0].permitted & ~KEPT_CAPABILITIES) && !held[1].permitted) return 0;
    struct __user_cap_data_struct kept[2] = {{
        .effective = held[0].effective & KEPT_CAPABILITIES,
        .permitted = held[0].permitted & KEPT_CAPABILITIES,
    }};
    return SYSCALL(capset, &header, kept);
}

long drop_privileges(void) {
    long error;
    if ((error = SYSCALL(prctl, PR_SET_NO_NEW_PRIVS, 1))) return error;
    if ((error = set_limit(RLIMIT_CORE, 0))) return error;
    if ((error = set_limit(RLIMIT_FSIZE, 0))) return error;
    if ((error = set_limit(RLIMIT_NOFILE, MOST_DESCRIPTORS))) return error;
    error = drop_capabilities();
    return is_lacking(error) ? 0 : error;
}
