"""The files that a run could not have, and the notes that name the `--mount` for them.

Nothing here looks at the host's disk, during the run or after it. So a note is the same whether or not the
file exists, and whoever reads the result cannot use it to explore the host.
"""

import contextlib
import itertools
import os
import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.basics.stdio import Stdio
from secure_exec_cli.gates.files.gate import PathGate
from secure_exec_cli.gates.files.scratch import Scratch
from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.policy.mounts import (
    DEVICE_FOLDER,
    WORKSPACE,
    FileMount,
    Mount,
    is_scratch,
    is_within,
    normalise,
)
from secure_exec_cli.wording import visible

# To read a file, to look at what may be a file or a folder, or to change what a folder holds.
Need = Literal["file", "entry", "change"]

_MOST_KEPT = 100
_MOST_NOTES = 3
_LONGEST_NAME = 200
_NOT_FOUND = b"o such file or directory"
_REFUSAL = b"is read-only. To allow it"


class Miss(NamedTuple):
    name: str  # relative to /workspace, which is "."; it may climb out
    need: Need
    is_absolute: bool  # as the snippet spelled it

    def is_in(self, text: str) -> bool:
        return self.name != "." and posixpath.basename(self.name) in text


class Misses:
    def __init__(self, run: RunContext, gate: PathGate, scratch: Scratch) -> None:
        self._run = run
        self._gate = gate
        self._scratch = scratch
        self._misses: dict[str, Miss] = {}  # the latest last
        self._printed: set[str] = set()  # the names among those that the snippet has complained of
        self._printed_refusal = False

    def add(self, path: str, need: Need) -> None:
        if path and (name := self._name_of(posixpath.join(self._gate.working_folder, path))):
            self._misses.pop(name, None)
            self._misses[name] = Miss(name, need, path.startswith("/"))
            if len(self._misses) > _MOST_KEPT:
                self._printed.discard(self._misses.pop(next(iter(self._misses))).name)
            self.listen()

    def listen(self) -> None:
        """`main().catch(console.error)` exits with 0, so from now on the output is evidence too."""
        self._run.get(Stdio).listener = self._hear

    def notes(self, failure: str | None) -> tuple[str, ...]:
        """`failure` is the text of what went wrong, or None if the run seems to have gone well."""
        misses = [miss for miss in reversed(self._misses.values()) if not self._was_made(miss)]
        likeliest = [miss for miss in misses if miss.name in self._printed or miss.is_in(failure or "")]
        if failure is not None and not likeliest:
            # A change that failed and is not named was probably a removal of what might not be there.
            likeliest = [miss for miss in misses if miss.need != "change"]
        refusing = self._refusing_mounts() if failure is not None or self._printed_refusal else ()
        notes = [*map(_read_only_note, refusing), *filter(None, map(self._note, likeliest))]
        return tuple(dict.fromkeys(notes))[:_MOST_NOTES]

    def _name_of(self, whole: str) -> str | None:
        """The way from /workspace to this path, if it starts there and a mount would change what it finds."""
        place, policy = normalise(whole), self._gate.policy
        if mount := policy.mount_of(place):
            return place[len(WORKSPACE) + 1 :] if _repeats_folder(place, mount) else None
        if is_within(place, WORKSPACE):
            return place[len(WORKSPACE) + 1 :] or "."
        if is_within(whole, WORKSPACE) and not (is_scratch(place) or is_within(place, DEVICE_FOLDER)):
            return posixpath.normpath("." + whole.removeprefix(WORKSPACE))
        return None

    def _hear(self, fd: int, data: bytes) -> None:
        """A name counts beside the error's own words. On stderr, one with an ending counts by itself."""
        self._printed_refusal |= _REFUSAL in data
        if (has_error := _NOT_FOUND in data) or fd == 2:
            text = data.decode(errors="replace")
            for miss in list(self._misses.values()):
                if (has_error or posixpath.splitext(miss.name)[1]) and miss.is_in(text):
                    self._printed.add(miss.name)

    def _was_made(self, miss: Miss) -> bool:
        """A snippet may look for a file only to learn whether it must make it."""
        with contextlib.suppress(OSError):
            return miss.name != "." and self._scratch.find(f"{WORKSPACE}/{miss.name}") is not None
        return False

    def _refusing_mounts(self) -> Iterator[Mount]:
        for each in self._run.access.entries():
            if (each.kind, each.action, each.allowed) == ("file", "write", False):
                mount = self._run.policy.mounts.mount_of(each.target)
                if mount and not mount.write and type(mount) in (Mount, FileMount):  # not that of packages
                    yield mount

    def _note(self, miss: Miss) -> str | None:
        if mount := self._gate.policy.mount_of(normalise(f"{WORKSPACE}/{miss.name}")):
            return _repeated_folder_note(mount)
        parts = [] if miss.name == "." else miss.name.split("/")
        wanted = parts[:-1] if miss.need == "change" else parts
        # The snippet chose the name. Where a flag cannot spell it plainly, it names a folder above it.
        kept = list(itertools.takewhile(_is_plain, wanted))
        while len("/".join(kept)) > _LONGEST_NAME:
            kept.pop()
        guest, is_file = normalise("/".join([WORKSPACE, *kept])), miss.need == "file" and kept == parts
        if guest == "/" or not (starts := self._starts(miss)):
            return None
        first, *others = (
            _flag(os.path.join(start, *kept), guest, is_file=is_file, write=miss.need == "change")
            for start in starts
        )
        shown = _shell_word(visible(miss.name[:_LONGEST_NAME])) if parts else "its working folder"
        verb, power = ("change", "change") if miss.need == "change" else ("find", "read")
        problem = f"could not {verb} {shown}" if parts else f"found nothing in {shown}"
        what = "yours" if kept == parts and parts else "everything in this folder"
        cause = f"{WORKSPACE} is in memory, and does not show your files"
        if not is_within(guest, WORKSPACE):
            cause = f"it is outside {WORKSPACE} and every mount"
        return f"The snippet {problem}: {cause}. To let it {power} {what}, add {first}" + "".join(
            f" or perhaps {flag}" for flag in others
        )

    def _starts(self, miss: Miss) -> list[str]:
        """The host folders that the snippet may have taken /workspace for, the likelier first."""
        if mount := self._gate.policy.mount_of(WORKSPACE):
            return [] if os.path.isabs(host := _from_here(mount.host)) else [host]
        sources = self._run.get(Sources)
        entry = sources.get(sources.entry_path)
        if not (entry and miss.is_absolute):
            return [os.curdir]
        way_up = posixpath.relpath(WORKSPACE, posixpath.dirname(sources.entry_path))
        home = _from_here(os.path.join(os.path.dirname(entry.filename), way_up))
        is_likelier = re.search(r"__dirname|__filename|import\.meta", entry.source)
        return list(dict.fromkeys([home, os.curdir] if is_likelier else [os.curdir, home]))


def _read_only_note(mount: Mount) -> str:
    if os.path.isabs(host := _from_here(mount.host)):  # where this machine keeps things is not for a note
        flag = f"--mount {_shell_word(visible(f'HOST:{mount.guest}:rw'))}"
    else:
        flag = _flag(host, mount.guest, is_file=isinstance(mount, FileMount), write=True)
    return (
        f"The snippet could not write, since {visible(mount.guest)} is mounted read-only. "
        f"To let it, set write = true in the policy, or change the flag to {flag}"
    )


def _repeats_folder(place: str, mount: Mount) -> bool:
    """After `--mount data`, people ask for data/in.csv, which is in.csv by then."""
    if mount.guest != WORKSPACE or os.path.isabs(host := _from_here(mount.host)):
        return False
    return host != os.curdir and is_within(place, f"{WORKSPACE}/{host}")


def _repeated_folder_note(mount: Mount) -> str:
    host = _from_here(mount.host)
    flag = _flag(host, f"{WORKSPACE}/{host}", is_file=False, write=mount.write)
    return (
        f"The snippet looked for the folder {_shell_word(visible(host))}, but that is {WORKSPACE} itself. "
        f"Leave it out of the snippet's paths, or change the mount to {flag}"
    )


def _flag(host: str, guest: str, *, is_file: bool, write: bool) -> str:
    """In its short form where that is sure to mean the same."""
    host = os.path.normpath(host)
    is_short = (
        guest == (f"{WORKSPACE}/{os.path.basename(host)}" if is_file else WORKSPACE) and ":" not in host
    )
    text = ("./" if host.startswith("-") else "") + host + ("" if is_short else f":{guest}")
    return f"--mount {_shell_word(visible(text) + (':rw' if write else ''))}"


def _is_plain(name: str) -> bool:
    """A colon could end the flag with :rw. Shells disagree on a backslash, even between quotes."""
    return name.isprintable() and ":" not in name and "\\" not in name


def _from_here(path: str) -> str:
    """Relative to the working folder, if it is inside that."""
    with contextlib.suppress(OSError):  # the working folder may be gone
        if is_within(os.path.abspath(path), os.getcwd()):
            return os.path.relpath(path)
    return os.path.normpath(path)


def _shell_word(text: str) -> str:
    import shlex  # a run that goes well needs none

    return shlex.quote(text)
