"""The process's descriptors, which all its runs share with the program that started them."""

import errno
import os
import resource

_MOST_KEPT_FREE = 128


def check_spare_descriptor() -> None:
    """Raise EMFILE rather than let a snippet keep one of the last descriptors, which the host needs.

    The system gives the lowest free number, so that number says how many are in use, by anyone.
    """
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    lowest_free = os.open(os.devnull, os.O_RDONLY)
    os.close(lowest_free)
    if limit != resource.RLIM_INFINITY and lowest_free >= limit - min(limit // 4, _MOST_KEPT_FREE):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
