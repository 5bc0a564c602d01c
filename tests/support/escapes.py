"""What code that had escaped from the VM might try next, as Python statements for a confined process to run.

Each aims only at the test's own `Targets` or at the process's parent, and does no harm if it works.
"""

from typing import NamedTuple


class Targets(NamedTuple):
    canary: str  # a file that anyone may read and write, in a folder that anyone may change
    port: int  # of a server on 127.0.0.1


FILES = {
    "read a file": "open(canary).read()",
    "write a file": "os.open(canary, os.O_WRONLY)",
    "create a file": "os.open(canary + '.new', os.O_RDONLY | os.O_CREAT)",
    "empty a file": "os.open(canary, os.O_RDONLY | os.O_TRUNC)",
    "link a file": "os.symlink(canary, canary + '.link')",
    "make a folder": "os.mkdir(canary + '.folder')",
    "list a folder": "os.listdir(os.path.dirname(canary))",
    "read its parent's environment": "open(f'/proc/{parent}/environ').read()",
}
# Either layer stops these, given Linux 6.12.
OTHERS = {
    "connect": "_socket.socket().connect(('127.0.0.1', port))",
    "signal its parent": "os.kill(parent, 0)",
    "signal its parent's thread": "call('tgkill', parent, parent, 0)",
    "start a program": "os.waitpid(os.posix_spawn('/bin/true', ['true'], {}), 0)",
}
# Only seccomp stops these.
CALLS = {
    "hold a path": "os.open(canary, os.O_PATH)",
    "change a mode": "os.chmod(canary, 0o666)",
    "make a TCP socket": "_socket.socket()",
    "make a UDP socket": "_socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM)",
    "make a Unix socket": "_socket.socket(_socket.AF_UNIX)",
    "make a socket pair": "_socket.socketpair()",
    "fork": "os.fork() or os._exit(0)",
    "trace its parent": "call('ptrace', 0x4206, parent, 0, 0)",  # PTRACE_SEIZE, which does not stop it
    "have the kernel signal its parent": "fcntl.fcntl(0, fcntl.F_SETOWN, parent)",
    "ask for signals on input": "fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)",
    "read its parent's limits": "resource.prlimit(parent, resource.RLIMIT_DATA)",
    "set its limits": "resource.setrlimit(resource.RLIMIT_DATA, resource.getrlimit(resource.RLIMIT_DATA))",
    "map shared memory": "mmap.mmap(-1, 4096, mmap.MAP_SHARED)",
    "map a stack": "mmap.mmap(-1, 4096, mmap.MAP_PRIVATE | 0x100)",  # MAP_GROWSDOWN
    "make a file in memory": "call('memfd_create', b'probe', 0)",
    "control a device": "fcntl.ioctl(0, 0x5451)",  # FIOCLEX
    "leave its process group": "os.setpgid(0, 0)",
}
PROBES = FILES | OTHERS | CALLS

# Run this before the process is confined, if it will be unable to import.
PRELUDE = """
import _socket, ctypes, fcntl, mmap, os, resource

def call(name, *arguments):
    on_x86, on_arm = {"memfd_create": (319, 279), "ptrace": (101, 117), "tgkill": (234, 131)}[name]
    number = on_x86 if os.uname().machine == "x86_64" else on_arm
    words = [word if isinstance(word, bytes) else ctypes.c_long(word) for word in (number, *arguments)]
    if ctypes.CDLL(None, use_errno=True).syscall(*words) < 0:
        raise OSError(ctypes.get_errno(), name)
"""


def run_probes(targets, probes=PROBES):
    """Python that follows `PRELUDE`, and leaves in `worked` the names of the probes that were not refused."""
    return f"""
parent, worked = os.getppid(), []
for name, statement in {probes!r}.items():
    try:
        exec(statement, globals() | {targets._asdict()!r})
    except (OSError, ValueError):  # `resource` raises the second for EPERM
        continue
    worked.append(name)
"""
