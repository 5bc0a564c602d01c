"""Compiled modules, kept between runs. docs/internals/loading.md says why no run can spoil them for another.

An entry depends only on text that the gate has just read, and is encrypted with a key made of that text.
"""

import contextlib
import functools
import hashlib
import os
import threading
import time

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from secure_exec_cli.boundary.guest_threads import start_on_guest_thread
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.gates.modules.precompiler import Product, precompile
from secure_exec_cli.limits import MIB
from secure_exec_cli.ops.context import Capability, RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.source.program import Program
from secure_exec_cli.system.assets import asset_path
from secure_exec_cli.system.user_cache import Shelf
from secure_exec_cli.system.waiting import wait_until

_FORMAT = "1"
_MOST_STORED_BYTES = 256 * MIB
_NONCE_BYTES = 12
_COPIES = 3  # of a file's text and its entry, which the host holds at once
# To make an entry takes longer than to parse, so a run spends only this much of its time on them.
_SPARE_SHARE, _MOST_SPARE_S = 0.1, 3.0


@op("compiled.bytecode")
def bytecode(run: RunContext, name: str) -> bytes | None:
    """What engine/hooks/bytecode.c reads, for a module that has been loaded. With none, the guest parses."""
    if found := run.get(CodeCache).get("bytecode", name):
        code, compiled = found
        return b"".join((len(code).to_bytes(4, "little"), code, compiled))
    return None


@op("compiled.exports")
def exports(run: RunContext, name: str) -> str | None:
    """What cjs-module-lexer finds in a module that has been loaded, as JSON."""
    found = run.get(CodeCache).get("exports", name)
    return found[1].decode(errors="replace") if found else None


class CodeCache(Capability):
    def __init__(self, run: RunContext) -> None:
        super().__init__(run)
        self._shelf = Shelf("module", _MOST_STORED_BYTES)
        # What it makes outlasts the sandbox, so it must be none that a snippet has run in.
        self._backend = run.backend.separate()
        limits = filter(None, (run.budget.limits.timeout, run.budget.limits.cpu))
        self._spare_s = min([_MOST_SPARE_S, *(limit * _SPARE_SHARE for limit in limits)])

    def get(self, product: Product, name: str) -> tuple[bytes, bytes] | None:
        """A module's code in UTF-8, and the `product` of that."""
        self.run.get(ModuleGate).last_op += 1  # this op too makes no file that an import could find
        program, room = self.run.get(Sources).get(name), self.run.budget.ledger.room_for_host() / _COPIES
        if not (self._shelf.is_readable and program and program.origin and program.size < room):
            return None
        code = program.code.encode(errors="surrogatepass")
        key = _key_of(product, name, program, code)
        made = self._read(key, room - len(code))
        if not made and self._shelf.is_writable and self._spare_s > 0:
            began = time.monotonic()
            made = self._make(key, product, name, program)
            self._spare_s -= time.monotonic() - began
        return (code, made) if made and len(code) + len(made) < room else None

    def close(self) -> None:
        self._backend.close()

    def _read(self, key: bytes, most_bytes: float) -> bytes | None:
        if entry := self._shelf.read(key, most_bytes):
            with contextlib.suppress(InvalidTag, ValueError):
                return AESGCM(key).decrypt(entry[:_NONCE_BYTES], entry[_NONCE_BYTES:], None)
        return None

    def _make(self, key: bytes, product: Product, name: str, program: Program) -> bytes | None:
        """On another thread, since this one is inside a VM."""
        budget = self.run.budget
        made, done = None, threading.Event()

        def work() -> None:
            nonlocal made
            with contextlib.suppress(Exception):  # the run meets the same trouble itself, or has been stopped
                request = "\0".join((product, program.format, name, program.code))
                if made := precompile(request, budget, self._backend):
                    self._write(key, made)
            done.set()

        try:
            start_on_guest_thread(work)
        except RuntimeError:  # no thread can be had
            return None
        wait_until(done.wait, budget.check)
        return made

    def _write(self, key: bytes, made: bytes) -> None:
        if len(made) * _COPIES < min(self.run.budget.ledger.room_for_host(), _MOST_STORED_BYTES):
            nonce = os.urandom(_NONCE_BYTES)
            self._shelf.write(key, [nonce, AESGCM(key).encrypt(nonce, made, None)])


class DryCodeCache(CodeCache):
    """It uses what is there, and adds nothing."""

    def _make(self, key: bytes, product: Product, name: str, program: Program) -> None:
        return None


def _key_of(product: Product, name: str, program: Program, code: bytes) -> bytes:
    """All that decides an entry. The origin does not, but keeps a run from probing for another's files."""
    fields = (_FORMAT, _engine_digest(), product, program.format, name, program.origin, "")
    digest = hashlib.sha256("\0".join(fields).encode(errors="surrogatepass"))
    digest.update(code)
    return digest.digest()


@functools.cache
def _engine_digest() -> str:
    with open(asset_path("runtime.sha256"), encoding="ascii") as file:
        return file.read()
