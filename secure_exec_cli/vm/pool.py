"""Fresh instances without the page faults, which are most of the cost of a short run.

A used instance becomes fresh when the snapshot is copied back over every page that it wrote. The
kernel says which those are, so nothing here trusts the guest. Where it cannot, each run gets a new instance.
"""

import os
import re
from contextlib import suppress
from functools import lru_cache

from secure_exec_cli.vm.image import Image
from secure_exec_cli.vm.instance import Instance

# Memory cannot shrink, so only an instance with no more than the heap's first step is as good as new.
_FIRST_GROWTH_BYTES = 384 << 10
_MOST_DIRTY_BYTES = 4 << 20  # a job with Jest tests writes to about 2 MiB
# A restored page stays private, so one large run slows all later ones. Such an instance soon retires.
_USUAL_DIRTY_BYTES, _MOST_LARGE_RESTORES = 1 << 20, 32
_MOST_SPARES = 8
_ZEROS = memoryview(bytes(_FIRST_GROWTH_BYTES))

_PAGEMAP = "/proc/self/pagemap"
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_ENTRY_BYTES = 8
_PRESENT, _SWAPPED, _FILE_BACKED = 0x80, 0x40, 0x20  # in the top byte of a pagemap entry
_IS_PRIVATE = bytes(bool(flags & (_PRESENT | _SWAPPED)) and not flags & _FILE_BACKED for flags in range(256))

_kept_pagemap: int | None = None
_spares: dict[Image, list[Instance]] = {}
_originals: dict[Image, Instance] = {}  # never run, so its memory is the snapshot


def take_instance(image: Image, memory_limit: int) -> Instance:
    spares = _spares.get(image) if memory_limit >= _FIRST_GROWTH_BYTES else None
    try:
        instance = (spares or []).pop()
    except IndexError:
        instance = Instance(image)
    instance.limit_memory(memory_limit)
    return instance


def discard_instance(instance: Instance) -> None:
    is_first = instance.image not in _spares  # a process that runs once need not prepare for another run
    spares = _spares.setdefault(instance.image, [])
    if not is_first and len(spares) < _MOST_SPARES and _restore(instance):
        spares.append(instance)
    else:
        instance.close()


def copy_instance(instance: Instance) -> Instance:
    """An independent twin of an instance that is between calls."""
    memory, twin = instance.memory(), Instance(instance.image)
    try:
        twin.grow_to(len(memory))
    except BaseException:
        twin.close()
        raise
    copy, private = twin.memory(), _private_pages(instance.address, len(memory))
    for run in _runs_of_ones(private if 1 in private else b"\x01" * (len(memory) // _PAGE_BYTES)):
        pages = slice(run.start() * _PAGE_BYTES, run.end() * _PAGE_BYTES)
        copy[pages] = memory[pages]
    return twin


def _restore(instance: Instance) -> bool:
    if instance.grown_bytes() > _FIRST_GROWTH_BYTES:
        return False
    memory = instance.memory()
    private = _private_pages(instance.address, len(memory))
    instance.large_restores += private.count(1) * _PAGE_BYTES > _USUAL_DIRTY_BYTES
    repairs = _repairs(instance.image, private) if instance.large_restores <= _MOST_LARGE_RESTORES else []
    for pages, original in repairs:
        memory[pages] = original
    return bool(repairs)


@lru_cache(maxsize=2 * _MOST_SPARES)  # a restored page stays private, so the same ones come up each time
def _repairs(image: Image, private: bytes) -> list[tuple[slice, memoryview]]:
    """Where the private pages are, and what a fresh instance holds there. Empty if it cannot be reused."""
    # Every run writes, so a report of no pages comes from a kernel that only imitates the file.
    if not 0 < private.count(1) * _PAGE_BYTES <= _MOST_DIRTY_BYTES:
        return []
    snapshot = (_originals.get(image) or _originals.setdefault(image, Instance(image))).memory()
    idle_bytes = len(snapshot)
    repairs = []
    for run in _runs_of_ones(private):
        start, end = run.start() * _PAGE_BYTES, run.end() * _PAGE_BYTES
        if start < idle_bytes:
            pages = slice(start, min(end, idle_bytes))
            repairs.append((pages, snapshot[pages]))
        if end > idle_bytes:
            start = max(start, idle_bytes)
            repairs.append((slice(start, end), _ZEROS[: end - start]))
    return repairs


def keep_pagemap_open() -> None:
    """For a process that will be unable to open it, and that never forks."""
    global _kept_pagemap
    with suppress(OSError):
        _kept_pagemap = os.open(_PAGEMAP, os.O_RDONLY)


_runs_of_ones = re.compile(b"\x01\x01*").finditer


def _private_pages(address: int, length: int) -> bytes:
    """A byte for each page: 1 if the process has its own copy. Empty if the kernel does not say."""
    size = length // _PAGE_BYTES * _ENTRY_BYTES
    try:
        pagemap = os.open(_PAGEMAP, os.O_RDONLY) if _kept_pagemap is None else _kept_pagemap
    except OSError:
        return b""
    try:
        entries = os.pread(pagemap, size, address // _PAGE_BYTES * _ENTRY_BYTES)
    except OSError:
        return b""
    finally:
        if _kept_pagemap is None:
            os.close(pagemap)
    return entries[_ENTRY_BYTES - 1 :: _ENTRY_BYTES].translate(_IS_PRIVATE) if len(entries) == size else b""
