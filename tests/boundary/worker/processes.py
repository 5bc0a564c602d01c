"""A look at real workers from outside, and a way to put a test's own Python into them."""

import contextlib
import mmap
import os
import re
from pathlib import Path

import psutil

from secure_exec_cli.budget import Budget
from secure_exec_cli.isolation.process import _BOOT
from secure_exec_cli.limits import Limits

BOOT = "secure_exec_cli.isolation.process._BOOT"  # to patch
# One more request, which stands for an escape from the VM. It runs after the worker has confined itself.
ESCAPE = """
import sys
def run(caller, code):
    exec(code, scope := {"caller": caller})
    return [scope.get("found")]
sys.modules["secure_exec_cli.escape"] = module = type(sys)("escape")
module.run = run
"""


def boot_after(code):
    """A value for `BOOT`. The product has no way to add code to a worker, and must have none."""
    return f"exec({code!r}, {{}}); {_BOOT}"


def escape(sandbox, code):
    """Run `code` in the sandbox's worker, and give what it left in `found`."""
    return sandbox._backend.ask(Budget(Limits(timeout=60, cpu=None)), "escape:run", code)[0]


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def kind_of(process):
    """Either "worker", "throwaway" or "esbuild". None for any other, or one that has ended."""
    with contextlib.suppress(psutil.Error):
        arguments = process.cmdline()
        if any("secure_exec_cli.worker.main" in each for each in arguments):
            return "throwaway" if "apart" in arguments else "worker"
        if any(each.startswith("--service=") for each in arguments):
            return "esbuild"
    return None


class Family:
    """The processes below one, but for those that it had when this was made."""

    def __init__(self, pid=None):
        self._parent = psutil.Process(pid)
        self._earlier = set() if pid else set(self._parent.children(recursive=True))

    def all(self):
        """Even one that has ended, until it is reaped."""
        return [each for each in self._parent.children(recursive=True) if each not in self._earlier]

    def of_kind(self, kind):
        return [each for each in self.all() if kind_of(each) == kind]

    def one(self, kind="worker"):
        [process] = self.of_kind(kind)
        return process


def is_confined(pid):
    """By the kernel's own account. The tests themselves may be under a filter."""

    def status(process):
        return dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())

    theirs, ours = status(pid), status("self")
    return int(theirs["NoNewPrivs"]) == 1 and int(theirs["Seccomp_filters"]) > int(ours["Seccomp_filters"])


def open_files(pid):
    """What each descriptor stands for, such as `socket:[123]`."""
    found = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found.add(os.readlink(link))
    return found


def find_in_memory(pid, texts):
    """Those of `texts` that are in any page that the process has, whatever the page's protection."""
    forms = {text.encode(encoding): text for text in texts for encoding in ("ascii", "utf-16-le")}
    return {text for data in _pages_in_use(pid) for form, text in forms.items() if form in data}


def _pages_in_use(pid):
    """Each stretch of them. Most of a worker's address space has never been touched."""
    with open(f"/proc/{pid}/mem", "rb") as memory, open(f"/proc/{pid}/pagemap", "rb") as pagemap:
        for mapping in psutil.Process(pid).memory_maps(grouped=False):
            if mapping.rss + mapping.swap:
                first, end = (int(address, 16) // mmap.PAGESIZE for address in mapping.addr.split("-"))
                top_bytes = os.pread(pagemap.fileno(), 8 * (end - first), 8 * first)[7::8]
                for pages in re.finditer(rb"[\x40-\xff]+", top_bytes):  # present or swapped
                    size, start = len(pages[0]) * mmap.PAGESIZE, (first + pages.start()) * mmap.PAGESIZE
                    yield os.pread(memory.fileno(), size, start)
