"""The numbers and layouts of WASI preview 1, and a checked view of a tool's memory."""

import errno
import stat
import struct
from typing import Any

from secure_exec_cli.boundary.tool import Span, ToolMemory
from secure_exec_cli.gates.files.confined import os_error
from secure_exec_cli.gates.files.gate import MAX_PATH_BYTES

_ERRNO_NAMES = """
    SUCCESS 2BIG ACCES ADDRINUSE ADDRNOTAVAIL AFNOSUPPORT AGAIN ALREADY BADF BADMSG BUSY CANCELED CHILD
    CONNABORTED CONNREFUSED CONNRESET DEADLK DESTADDRREQ DOM DQUOT EXIST FAULT FBIG HOSTUNREACH IDRM ILSEQ
    INPROGRESS INTR INVAL IO ISCONN ISDIR LOOP MFILE MLINK MSGSIZE MULTIHOP NAMETOOLONG NETDOWN NETRESET
    NETUNREACH NFILE NOBUFS NODEV NOENT NOEXEC NOLCK NOLINK NOMEM NOMSG NOPROTOOPT NOSPC NOSYS NOTCONN NOTDIR
    NOTEMPTY NOTRECOVERABLE NOTSOCK NOTSUP NOTTY NXIO OVERFLOW OWNERDEAD PERM PIPE PROTO PROTONOSUPPORT
    PROTOTYPE RANGE ROFS SPIPE SRCH STALE TIMEDOUT TXTBSY XDEV
"""
ERRNO_BY_NAME = {f"E{name}": number for number, name in enumerate(_ERRNO_NAMES.split())}
_ERRNO_BY_HOST = {getattr(errno, name): code for name, code in ERRNO_BY_NAME.items() if hasattr(errno, name)}

_FILE_TYPES = {stat.S_IFCHR: 2, stat.S_IFDIR: 3, stat.S_IFREG: 4, stat.S_IFLNK: 7}

RIGHT_READ, RIGHT_SEEK, RIGHT_TELL, RIGHT_WRITE = 1 << 1, 1 << 2, 1 << 5, 1 << 6
ALL_RIGHTS = (1 << 28) - 1
_SIZE_RIGHTS = 1 << 8 | 1 << 19 | 1 << 22  # as wasmtime, which also lets no right be given up
FOLDER_RIGHTS = ALL_RIGHTS & ~(RIGHT_SEEK | RIGHT_TELL | RIGHT_WRITE | _SIZE_RIGHTS)
FLAG_APPEND = 1
MAX_VECTORS = 1024

U32, U64 = struct.Struct("<I"), struct.Struct("<Q")
PAIR = struct.Struct("<II")
FD_STAT = struct.Struct("<BxH4xQQ")
FILE_STAT = struct.Struct("<QQB7x5Q")
FOLDER_ENTRY = struct.Struct("<QQIB3x")
SUBSCRIPTION = struct.Struct("<QB7xI4xQQH6x")
EVENT = struct.Struct("<QHB5xQH6x")


def errno_of(error: OSError) -> int:
    return _ERRNO_BY_HOST.get(error.errno, ERRNO_BY_NAME["EIO"])


def file_type(mode: int) -> int:
    """WASI has no type for a pipe, so that is "unknown"."""
    return _FILE_TYPES.get(stat.S_IFMT(mode), 0)


def encode(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")


class Memory:
    """Valid for one call. Anything out of bounds is EFAULT."""

    def __init__(self, memory: ToolMemory) -> None:
        self._memory = memory
        self._size = memory.size
        self.gather = memory.read  # for spans that have been checked

    def check_span(self, address: int, length: int) -> Span:
        if address + length > self._size:
            raise os_error(errno.EFAULT)
        return address, length

    def read(self, address: int, length: int) -> bytes:
        span = self.check_span(address, length)
        return self.gather([span]) if length else b""

    def write(self, address: int, data: bytes) -> None:
        self.check_span(address, len(data))
        self._memory.write(address, data)

    def scatter(self, data: bytes, checked: list[Span]) -> int:
        """Gives how much of `data` they had room for."""
        done = 0
        for address, length in checked:
            if part := data[done : done + length]:
                self._memory.write(address, part)
                done += len(part)
        return done

    def pack(self, layout: struct.Struct, address: int, *values: int) -> None:
        self.write(address, layout.pack(*values))

    def array(self, layout: struct.Struct, address: int, count: int) -> list[tuple[Any, ...]]:
        if count > MAX_VECTORS:
            raise os_error(errno.EINVAL)
        return list(layout.iter_unpack(self.read(address, count * layout.size)))

    def vectors(self, address: int, count: int) -> list[Span]:
        """Checked, and without the empty ones."""
        spans = []
        for start, length in self.array(PAIR, address, count):
            if start + length > self._size:
                raise os_error(errno.EFAULT)
            if length:
                spans.append((start, length))
        return spans

    def path(self, address: int, length: int) -> str:
        if length > MAX_PATH_BYTES:
            raise os_error(errno.ENAMETOOLONG)
        return self.read(address, length).decode(errors="surrogateescape")
