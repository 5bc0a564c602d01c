"""Name lookups and TCP connections, made so that an abort or the deadline ends the wait for either.

`resolve_name` and `open_socket` are the only two ways out, and what tests replace.
"""

import contextlib
import errno
import itertools
import math
import socket
import threading
import time
from collections.abc import Sequence

from secure_exec_cli.errors import OpError
from secure_exec_cli.policy.addresses import is_address
from secure_exec_cli.policy.network import CheckedAddresses
from secure_exec_cli.system.threads import start_thread
from secure_exec_cli.system.waiting import TICK_S, Check, ready, wait_until

_CONNECT_TIMEOUT_S = 10.0  # as in Node's fetch
_PROXIED_LOOKUP_S = 1.0
_HEAD_START_S = 0.25  # how long an address is tried alone, as in Node
_MAX_ATTEMPTS = 3  # at once, since each takes a descriptor


def look_up(
    host: str, slots: threading.Semaphore, check_alive: Check, *, is_proxied: bool = False
) -> list[str]:
    """Resolve on a thread of its own, since `getaddrinfo` cannot be interrupted.

    A name that goes to a proxy may have no answer here, where there may be no DNS to wait for.
    """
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
    deadline = time.monotonic() + (_PROXIED_LOOKUP_S if is_proxied else math.inf)
    wait_until(lambda seconds: done.wait(seconds) or time.monotonic() > deadline, check_alive)
    if answers or is_proxied:
        return answers.copy()  # the lookup may still be going on
    raise OpError(code, f"getaddrinfo {code} {host}", syscall="getaddrinfo", hostname=host)


def connect_first(checked: CheckedAddresses, check_alive: Check) -> tuple[socket.socket, str]:
    """A connection to the first address that takes one, and that address. A silent one is raced."""
    port, untried = checked.port, _alternate_families(checked.addresses)
    attempts: dict[int, tuple[socket.socket, str]] = {}
    failures = dict.fromkeys(untried, errno.ETIMEDOUT)
    deadline, next_at = time.monotonic() + _CONNECT_TIMEOUT_S, 0.0
    try:
        while (untried or attempts) and (now := time.monotonic()) < deadline:
            check_alive()
            if untried and now >= next_at:
                if len(attempts) == _MAX_ATTEMPTS:
                    attempts.pop(next(iter(attempts)))[0].close()
                address = untried.pop(0)
                try:
                    sock = open_socket(address, port)
                except OSError as error:
                    failures[address] = error.errno or errno.EIO
                    continue
                attempts[sock.fileno()], next_at = (sock, address), now + _HEAD_START_S
            for descriptor in ready(TICK_S, write=list(attempts)):
                sock, address = attempts.pop(descriptor)
                if not (number := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)):
                    sock.setblocking(True)
                    return sock, address
                sock.close()
                failures[address], next_at = number, 0.0
    finally:
        for loser, _ in attempts.values():
            loser.close()
    # A refusal says more than the lack of a route for one address family.
    address, number = max(failures.items(), key=lambda failure: failure[1] == errno.ECONNREFUSED)
    code = errno.errorcode.get(number, "UNKNOWN")
    message = f"connect {code} {address}:{port}"
    raise OpError(code, message, errno=-number, syscall="connect", address=address, port=port)


def resolve_name(host: str) -> list[str]:
    # As bytes, or Python would apply its own, older IDNA to the name that was checked.
    answers = socket.getaddrinfo(host.encode("ascii"), None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


def open_socket(address: str, port: int) -> socket.socket:
    """A socket that has begun to connect."""
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            sock.connect((address, port))
    except BaseException:
        sock.close()
        raise
    return sock


def _alternate_families(addresses: Sequence[str]) -> list[str]:
    """So that a network with broken IPv6 costs one wait, and not one for each such address."""
    first = [address for address in addresses if (":" in address) == (":" in addresses[0])]
    other = [address for address in addresses if address not in first]
    return [address for pair in itertools.zip_longest(first, other) for address in pair if address]
