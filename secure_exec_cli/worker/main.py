"""A worker's life: load what it must, confine itself, say so, and obey the caller until that hangs up."""

import _socket
import gc
import os
import struct
import sys

from secure_exec_cli.boundary.guest_threads import interrupt_all, start_on_guest_thread
from secure_exec_cli.boundary.line import DROP, INTERRUPT, ORDER
from secure_exec_cli.worker import loading
from secure_exec_cli.worker.kept import drop
from secure_exec_cli.worker.server import RemoteCaller

_DESCRIPTOR_BYTES = 4
_LONGEST_SILENCE = struct.pack("ll", 1, 0)  # a second, as a `timeval`


def main() -> None:
    """isolation/worker.py starts it, with the control socket as its stdin."""
    _, _, role, is_confined, cache_home, *callers_paths = sys.argv
    control = _socket.socket(fileno=0)
    control.setsockopt(_socket.SOL_SOCKET, _socket.SO_RCVTIMEO, _LONGEST_SILENCE)
    os.chdir("/")
    packages = loading.find_packages(callers_paths)
    os.environ["XDG_CACHE_HOME"] = cache_home  # for a machine that has to compile the engine
    loading.load_for(role)
    layers = loading.confine_for(role, packages) if is_confined else []
    os.environ.clear()
    gc.freeze()
    gc.enable()
    os.write(0, " ".join(["wasm", "process", *layers]).encode())
    while _obey(control):
        pass
    os._exit(0)


def _obey(control: _socket.socket) -> bool:
    try:
        data, passed, _, _ = control.recvmsg(ORDER.size, _socket.CMSG_LEN(_DESCRIPTOR_BYTES))
    except BlockingIOError:  # The caller may be suspended, as by Ctrl-Z. Its guests must then wait for it.
        interrupt_all()
        return True
    for _, _, descriptor in passed:
        caller = RemoteCaller(int.from_bytes(descriptor, sys.byteorder))
        try:
            start_on_guest_thread(caller.serve)
        except (RuntimeError, MemoryError) as error:
            caller.refuse(error)
    for order, number in ORDER.iter_unpack(data):
        if order == INTERRUPT:
            interrupt_all()
        elif order == DROP:
            drop(number)
    return bool(data)
