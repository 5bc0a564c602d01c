"""The `fd_*` and `path_*` calls, on the run's own files. Each has its name and arguments from WASI."""

import errno
import posixpath
import stat
from collections.abc import Iterator
from operator import itemgetter

from secure_exec_cli.boundary.tool import MOST_READ_BYTES, Span
from secure_exec_cli.gates.basics.clock import Clock
from secure_exec_cli.gates.files.confined import os_error
from secure_exec_cli.gates.files.open_files import STREAMS
from secure_exec_cli.gates.files.volume import Entry, Flag, Status
from secure_exec_cli.gates.tools.wasi import abi
from secure_exec_cli.gates.tools.wasi.abi import U32, U64, Memory
from secure_exec_cli.gates.tools.wasi.descriptors import Descriptor, FileDescriptor, Folder, Stream, Table
from secure_exec_cli.gates.tools.wasi.tool import RunningTool

_CHUNK_BYTES = MOST_READ_BYTES
_LONGEST_TRANSFER_BYTES = 2**31 - 1
_FOLLOW = 1
_OPEN_FLAGS: dict[Flag, int] = {"create": 1, "folder": 2, "exclusive": 4, "truncate": 8}
_TIME_GIVEN, _TIME_NOW = 1, 2
_length_of = itemgetter(1)


class FileCalls:
    def __init__(self, tool: RunningTool, table: Table) -> None:
        self._tool = tool
        self._table = table

    def fd_read(self, memory: Memory, fd: int, vectors: int, count: int, out: int) -> None:
        source, buffers = self._usable(fd, abi.RIGHT_READ), _buffers(memory, vectors, count, out)
        if isinstance(source, Stream):
            wanted = min(_length(buffers), _CHUNK_BYTES)
            size = memory.scatter(self._tool.streams.read(wanted), buffers) if wanted else 0
        else:
            file = self._table.file(fd)
            size = self._read_at(memory, file, buffers, file.position)
            file.position += size
        memory.pack(U32, out, size)

    def fd_pread(self, memory: Memory, fd: int, vectors: int, count: int, position: int, out: int) -> None:
        buffers = _buffers(memory, vectors, count, out)
        memory.pack(U32, out, self._read_at(memory, self._table.file(fd), buffers, position))

    def fd_write(self, memory: Memory, fd: int, vectors: int, count: int, out: int) -> None:
        sink, buffers = self._usable(fd, abi.RIGHT_WRITE), _buffers(memory, vectors, count, out)
        if isinstance(sink, Stream):
            for chunk in self._gather(memory, buffers):
                self._tool.streams.write(1 if sink.number == 1 else 2, chunk)
        else:
            file = self._table.file(fd)
            for chunk in self._gather(memory, buffers):
                with self._tool.files() as files:
                    handle = file.handle(files)
                    start = handle.file.status().size if file.flags & abi.FLAG_APPEND else file.position
                    handle.write(chunk, start)
                file.position = start + len(chunk)
        memory.pack(U32, out, _length(buffers))

    def fd_pwrite(self, memory: Memory, fd: int, vectors: int, count: int, position: int, out: int) -> None:
        file, buffers = self._table.file(fd), _buffers(memory, vectors, count, out)
        for chunk in self._gather(memory, buffers):
            with self._tool.files() as files:
                file.handle(files).write(chunk, position)
            position += len(chunk)
        memory.pack(U32, out, _length(buffers))

    def fd_seek(self, memory: Memory, fd: int, offset: int, whence: int, out: int) -> None:
        file = self._table.file(fd)
        if whence > 2:
            raise os_error(errno.EINVAL)
        start = self._status(file).size if whence == 2 else file.position if whence else 0
        position = start + (offset - 2**64 if offset >= 2**63 else offset)
        if not 0 <= position < 2**63:
            raise os_error(errno.EINVAL)
        memory.pack(U64, out, position)
        file.position = position

    def fd_tell(self, memory: Memory, fd: int, out: int) -> None:
        memory.pack(U64, out, self._table.file(fd).position)

    def fd_close(self, memory: Memory, fd: int) -> None:
        self._table.close(fd)

    def fd_renumber(self, memory: Memory, fd: int, new_fd: int) -> None:
        self._table.renumber(fd, new_fd)

    def fd_sync(self, memory: Memory, fd: int) -> None:
        """Nothing is buffered here, and as with `fs.fsync` the host's disk is not waited for."""
        self._table[fd]

    fd_datasync = fd_sync

    def fd_advise(self, memory: Memory, fd: int, position: int, length: int, advice: int) -> None:
        self._table.file(fd)

    def fd_allocate(self, memory: Memory, fd: int, position: int, length: int) -> None:
        if position + length > self._status(self._table.file(fd)).size:
            self.fd_filestat_set_size(memory, fd, position + length)

    def fd_fdstat_get(self, memory: Memory, fd: int, out: int) -> None:
        found = self._table[fd]
        mode = stat.S_IFDIR if isinstance(found, Folder) else self._status(found).mode
        memory.pack(abi.FD_STAT, out, abi.file_type(mode), found.flags, found.rights, abi.ALL_RIGHTS)

    def fd_fdstat_set_flags(self, memory: Memory, fd: int, flags: int) -> None:
        self._table[fd].flags = flags & 0x1F

    def fd_fdstat_set_rights(self, memory: Memory, fd: int, rights: int, inherited: int) -> None:
        self._table[fd]
        raise os_error(errno.ENOTSUP)

    def fd_filestat_get(self, memory: Memory, fd: int, out: int) -> None:
        _pack_status(memory, out, self._status(self._table[fd]))

    def fd_filestat_set_size(self, memory: Memory, fd: int, size: int) -> None:
        with self._tool.files() as files:
            self._table.file(fd, errno.EINVAL).handle(files).resize(size)

    def fd_filestat_set_times(
        self, memory: Memory, fd: int, accessed: int, modified: int, which: int
    ) -> None:
        found = self._table[fd]
        with self._tool.files() as files:
            times = self._times(self._status(found), accessed, modified, which)
            target = found.path if isinstance(found, Folder) else self._table.file(fd, errno.EPERM).number
            files.set_times(target, *times)

    def fd_prestat_get(self, memory: Memory, fd: int, out: int) -> None:
        memory.pack(abi.PAIR, out, 0, len(self._preopened_name(fd)))

    def fd_prestat_dir_name(self, memory: Memory, fd: int, out: int, room: int) -> None:
        name = self._preopened_name(fd)
        if len(name) > room:
            raise os_error(errno.ENAMETOOLONG)
        memory.write(out, name)

    def fd_readdir(self, memory: Memory, fd: int, address: int, room: int, cookie: int, out: int) -> None:
        folder, used = self._table.folder(fd), 0
        memory.check_span(address, room)
        if cookie == 0 or not folder.listing:
            folder.keep(self._list(folder.path), self._tool.run.budget)
        for index in range(cookie, len(folder.listing)):
            if used == room:
                break
            name, (mode, inode) = folder.listing[index]
            data = abi.encode(name)
            entry = abi.FOLDER_ENTRY.pack(index + 1, inode, len(data), abi.file_type(mode)) + data
            # The last is cut short, to say that there are more.
            used += memory.scatter(entry, [(address + used, room - used)])
        memory.pack(U32, out, used)

    def path_open(
        self,
        memory: Memory,
        fd: int,
        lookup: int,
        address: int,
        length: int,
        how: int,
        rights: int,
        inherited: int,
        fd_flags: int,
        out: int,
    ) -> None:
        path, new_fd = self._table.locate(memory, fd, address, length), self._table.free_number()
        memory.pack(U32, out, new_fd)
        flags = [flag for flag, bit in _OPEN_FLAGS.items() if how & bit]
        if "folder" in flags and "create" in flags:
            raise os_error(errno.EINVAL)
        if rights & abi.RIGHT_WRITE:
            flags.append("write")
        if rights & abi.RIGHT_READ or "write" not in flags:
            flags.append("read")
        if not lookup & _FOLLOW:
            flags.append("no_follow")
        with self._tool.files() as files:
            number = files.open(path, flags)
            handle = files.descriptors[number]
            opened: Descriptor = FileDescriptor(number, handle, rights & abi.ALL_RIGHTS, fd_flags & 0x1F)
            if handle.path.path in STREAMS:  # the tool's own, which need not be the snippet's
                opened = Stream(STREAMS.index(handle.path.path))
            elif stat.S_ISDIR(handle.file.status().mode):
                opened = Folder(files.real_path(path))
            if not isinstance(opened, FileDescriptor):
                files.descriptors.close(number)
        self._table.put(new_fd, opened)

    def path_filestat_get(
        self, memory: Memory, fd: int, lookup: int, address: int, length: int, out: int
    ) -> None:
        path = self._table.locate(memory, fd, address, length)
        with self._tool.files() as files:
            _pack_status(memory, out, files.status(path, follow=bool(lookup & _FOLLOW)))

    def path_filestat_set_times(
        self,
        memory: Memory,
        fd: int,
        lookup: int,
        address: int,
        length: int,
        accessed: int,
        modified: int,
        which: int,
    ) -> None:
        path, follow = self._table.locate(memory, fd, address, length), bool(lookup & _FOLLOW)
        with self._tool.files() as files:
            times = self._times(files.status(path, follow=follow), accessed, modified, which)
            files.set_times(path, *times, follow=follow)

    def path_create_directory(self, memory: Memory, fd: int, address: int, length: int) -> None:
        with self._tool.files() as files:
            files.make_folder(self._table.locate(memory, fd, address, length))

    def path_remove_directory(self, memory: Memory, fd: int, address: int, length: int) -> None:
        with self._tool.files() as files:
            files.remove(self._table.locate(memory, fd, address, length), folder=True)

    def path_unlink_file(self, memory: Memory, fd: int, address: int, length: int) -> None:
        with self._tool.files() as files:
            files.remove(self._table.locate(memory, fd, address, length), folder=False)

    def path_rename(
        self, memory: Memory, fd: int, address: int, length: int, to_fd: int, to_address: int, to_length: int
    ) -> None:
        path = self._table.locate(memory, fd, address, length)
        with self._tool.files() as files:
            files.rename(path, self._table.locate(memory, to_fd, to_address, to_length))

    def path_link(
        self,
        memory: Memory,
        fd: int,
        lookup: int,
        address: int,
        length: int,
        to_fd: int,
        to_address: int,
        to_length: int,
    ) -> None:
        path = self._table.locate(memory, fd, address, length)
        new_path = self._table.locate(memory, to_fd, to_address, to_length)
        with self._tool.files() as files:
            files.link(files.real_path(path) if lookup & _FOLLOW else path, new_path)

    def path_symlink(
        self, memory: Memory, content: int, content_length: int, fd: int, address: int, length: int
    ) -> None:
        path = self._table.locate(memory, fd, address, length)
        with self._tool.files() as files:
            files.symlink(memory.path(content, content_length), path)

    def path_readlink(
        self, memory: Memory, fd: int, address: int, length: int, buffer: int, room: int, out: int
    ) -> None:
        with self._tool.files() as files:
            content = files.read_link(self._table.locate(memory, fd, address, length))
        memory.pack(U32, out, memory.scatter(abi.encode(content), [memory.check_span(buffer, room)]))

    def _usable(self, fd: int, right: int) -> Descriptor:
        found = self._table[fd]
        if not found.rights & right:
            raise os_error(errno.EBADF)
        return found

    def _status(self, found: Descriptor) -> Status:
        if not isinstance(found, FileDescriptor | Folder):
            return Status(stat.S_IFIFO)
        with self._tool.files() as files:
            return (
                found.handle(files).file.status()
                if isinstance(found, FileDescriptor)
                else files.status(found.path)
            )

    def _read_at(self, memory: Memory, file: FileDescriptor, buffers: list[Span], position: int) -> int:
        size = 0
        for address, length in _pieces(buffers):
            with self._tool.files() as files:
                data = file.handle(files).read(length, position + size)
            memory.write(address, data)
            size += len(data)
            if len(data) < length:
                break
        return size

    def _gather(self, memory: Memory, buffers: list[Span]) -> Iterator[bytes]:
        """Bounded copies: vectors may overlap, and so add up to far more than the tool's memory."""
        is_small = _length(buffers) <= _CHUNK_BYTES
        for spans in [buffers] if is_small else ([piece] for piece in _pieces(buffers)):
            chunk = memory.gather(spans)
            self._tool.check()
            if chunk:
                yield chunk

    def _preopened_name(self, fd: int) -> bytes:
        found = self._table[fd]
        if not isinstance(found, Folder) or found.preopened_as is None:
            raise os_error(errno.EBADF)
        return abi.encode(found.preopened_as)

    def _list(self, path: str) -> list[tuple[str, Entry]]:
        with self._tool.files() as files:
            entries, here = sorted(files.entries(path).items()), files.status(path)
            above = files.probe(posixpath.dirname(path)) or here
        return [(".", Entry(stat.S_IFDIR, here.inode)), ("..", Entry(stat.S_IFDIR, above.inode)), *entries]

    def _times(self, old: Status, accessed: int, modified: int, which: int) -> tuple[int, int]:
        def choose(old_ns: int, given_ns: int, choice: int) -> int:
            if choice == _TIME_GIVEN | _TIME_NOW or (choice == _TIME_GIVEN and given_ns >= 2**63):
                raise os_error(errno.EINVAL)
            if choice == _TIME_NOW:
                return round(self._tool.run.get(Clock).date_ms() * 1000) * 1000
            return given_ns if choice else old_ns

        return choose(old.accessed_ns, accessed, which & 3), choose(old.modified_ns, modified, which >> 2 & 3)


def _buffers(memory: Memory, vectors: int, count: int, out: int) -> list[Span]:
    """Every address is checked before anything is read or written."""
    memory.check_span(out, U32.size)
    buffers = memory.vectors(vectors, count)
    if _length(buffers) > _LONGEST_TRANSFER_BYTES:
        raise os_error(errno.EINVAL)
    return buffers


def _length(buffers: list[Span]) -> int:
    return sum(map(_length_of, buffers))


def _pieces(buffers: list[Span]) -> Iterator[Span]:
    for address, length in buffers:
        for start in range(0, length, _CHUNK_BYTES):
            yield address + start, min(length - start, _CHUNK_BYTES)


def _pack_status(memory: Memory, out: int, status: Status) -> None:
    times = (min(max(ns, 0), 2**64 - 1) for ns in (status.accessed_ns, status.modified_ns, status.changed_ns))
    kind = abi.file_type(status.mode)
    memory.pack(abi.FILE_STAT, out, status.device, status.inode, kind, status.links, status.size, *times)
