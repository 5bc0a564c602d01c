"""Name lookups and TCP connections, made so that an abort or the deadline ends the wait for either.

`resolve_name` and `open_socket` are the only two ways out, and what tests replace.
"""

import errno
import os
import socket
import threading
import time

from secure_exec_cli.errors import OpError
from secure_exec_cli.policy.addresses import is_address
from secure_exec_cli.policy.network import CheckedAddresses
from secure_exec_cli.system.threads import start_thread
from secure_exec_cli.system.waiting import TICK_S, Check, ready, wait_until

_CONNECT_TIMEOUT_S = 10.0  # as in Node's fetch
_FALLBACK_AFTER_S = 1.5  # an address that drops packets gives way to the next; allows one lost SYN


def look_up(host: str, slots: threading.Semaphore, check_alive: Check) -> list[str]:
    """Resolve on a thread of its own, since `getaddrinfo` cannot be interrupted."""
    if is_address(host):
        return [host]
    answers: list[str] = []
    done, code = threading.Event(), "ENOTFOUND"

    def work() -> None:
        nonlocal code
        try:
            answers.extend(resolve_name(host))
        except OSError as error:
            code = "EAI_AGAIN" if error.errno == socket.EAI_AGAIN else code
        finally:
            slots.release()
            done.set()

    wait_until(lambda seconds: slots.acquire(timeout=seconds), check_alive)
    start_thread(work)
    wait_until(done.wait, check_alive)
    if answers:
        return answers
    raise OpError(code, f"getaddrinfo {code} {host}", syscall="getaddrinfo", hostname=host)


def connect_first(checked: CheckedAddresses, check_alive: Check) -> tuple[socket.socket, str]:
    """A connection to the first address that takes one, and that address."""
    (addresses, port), failures = checked, []
    for address in addresses:
        check_alive()
        patience_s = _CONNECT_TIMEOUT_S if address == addresses[-1] else _FALLBACK_AFTER_S
        try:
            return open_socket(address, port, patience_s, check_alive), address
        except OSError as error:
            failures.append((address, error.errno or errno.ETIMEDOUT))
    # A refusal says more than the lack of a route for one address family.
    address, number = max(failures, key=lambda failure: failure[1] == errno.ECONNREFUSED)
    code = errno.errorcode.get(number, "UNKNOWN")
    message = f"connect {code} {address}:{port}"
    raise OpError(code, message, errno=-number, syscall="connect", address=address, port=port)


def resolve_name(host: str) -> list[str]:
    # As bytes, or Python would apply its own, older IDNA to the name that was checked.
    answers = socket.getaddrinfo(host.encode("ascii"), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


def open_socket(address: str, port: int, patience_s: float, check_alive: Check) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setblocking(False)
        deadline = time.monotonic() + patience_s
        number = sock.connect_ex((address, port))
        while number == errno.EINPROGRESS:
            if ready(TICK_S, write=[sock.fileno()]):
                number = sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
            elif time.monotonic() > deadline:
                number = errno.ETIMEDOUT
            check_alive()
        if number:
            raise OSError(number, os.strerror(number))
        sock.setblocking(True)
    except BaseException:
        sock.close()
        raise
    return sock
