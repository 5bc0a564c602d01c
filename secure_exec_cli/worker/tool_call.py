"""One call of a tool's import. What it is sure to read goes along with it, to save a round trip."""

from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.tool import ARGUMENTS, MOST_PIECES, SPAN, Span, ToolMemory
from secure_exec_cli.boundary.wire import Part

_MOST_ATTACHED_BYTES = 128 << 10
_SUBSCRIPTION_BYTES = 48

_READS, _WRITES = ("fd_read", "fd_pread"), ("fd_write", "fd_pwrite")
# Which arguments are the address of a path. Its length is the next.
_PATHS = {
    "path_create_directory": (1,),
    "path_filestat_get": (2,),
    "path_filestat_set_times": (2,),
    "path_link": (2, 5),
    "path_open": (2,),
    "path_readlink": (1,),
    "path_remove_directory": (1,),
    "path_rename": (1, 4),
    "path_symlink": (0, 3),
    "path_unlink_file": (1,),
}


class ToolCall:
    def __init__(self, name: str, arguments: list[int], memory: ToolMemory) -> None:
        self.name, self.arguments, self.memory = name, arguments, memory

    def to_parts(self) -> list[Part]:
        name, arguments = self.name, self.arguments
        if name in _WRITES or name in _READS:
            pieces = self._pieces([(arguments[1], arguments[2] * SPAN.size)])
            if pieces and name in _WRITES:
                pieces += self._pieces([*SPAN.iter_unpack(pieces[0][2])])
        elif name == "poll_oneoff":
            pieces = self._pieces([(arguments[0], arguments[2] * _SUBSCRIPTION_BYTES)])
        else:  # the byte before a path tells whether wasi-libc dropped a slash
            pieces = self._pieces([(arguments[at] - 1, arguments[at + 1] + 1) for at in _PATHS.get(name, ())])
        return [(wire.TEXT, 0, name.encode()), (wire.BYTES, 0, ARGUMENTS[name].pack(*arguments)), *pieces]

    def obey(self, parts: list[Part]) -> list[Part]:
        for _, address, data in parts[1:]:
            self.memory.write(int(address), bytes(data))
        spans = parts[0][2]
        return [wire.encode(self.memory.read([*SPAN.iter_unpack(spans)]))] if spans else []

    def _pieces(self, spans: list[Span]) -> list[Part]:
        """All of them, or none if they are many, long or out of bounds."""
        memory, total, pieces = self.memory, 0, list[Part]()
        if len(spans) >= MOST_PIECES:
            return []
        for address, length in spans:
            if (total := total + length) > _MOST_ATTACHED_BYTES or not 0 <= address <= memory.size - length:
                return []
            pieces.append((wire.BYTES, address, memory.read([(address, length)])))
        return pieces
