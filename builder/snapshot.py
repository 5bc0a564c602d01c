"""Run the guest runtime's start-up once, and keep the VM's memory as the image that every run copies."""

import platform
import sys
from collections.abc import Sequence
from concurrent.futures import Future
from importlib.metadata import version
from pathlib import Path
from typing import Any

from builder import engine, node_library, wasm
from builder.cache import BuildError, cached
from secure_exec_cli import vm
from secure_exec_cli.boundary import wire
from secure_exec_cli.boundary.guest_threads import start_on_guest_thread
from secure_exec_cli.vm import capi, portable
from secure_exec_cli.vm import engine as vm_engine

# Without these, rounding a number leaves the VM. A CPU that lacks one compiles the portable form instead.
X86_64_V2 = (b"has_sse3", b"has_ssse3", b"has_sse41", b"has_sse42", b"has_popcnt")


def make_snapshot(module: Path, *scripts: Path) -> Path:
    """A folder with the snapshot as machine code, `image.cwasm`, and in portable form, `image.portable`.

    The first script is booted. A second is a library that it compiles for itself.
    """
    compiler: list[str | Path] = [
        version("wasmtime"),
        sys.platform,
        Path(vm_engine.__file__),
        repr(vm_engine.OPTIONS),
    ]

    def compile_bare(folder: Path) -> None:
        (folder / "engine.cwasm").write_bytes(vm_engine.precompile(module.read_bytes()))

    def make(folder: Path) -> None:
        bare = cached("precompile", [*compiler, module], compile_bare) / "engine.cwasm"
        memory = _booted_memory(bare, scripts)
        baked = wasm.bake(module.read_bytes(), memory, engine.STACK_BYTES)
        machine_code = vm_engine.precompile(baked, _wheel_compiler())
        shared = memory[engine.STACK_BYTES :].strip(b"\0")
        (folder / "image.cwasm").write_bytes(machine_code)
        (folder / "image.portable").write_bytes(portable.pack(baked, bytes(machine_code), shared))

    steps = [Path(__file__), Path(wasm.__file__), Path(portable.__file__)]
    node = [node_library.read_node(), node_library.LINUX_X64, Path(node_library.__file__)]
    return cached("snapshot", [*compiler, *steps, module, *scripts, *node], make)


def _wheel_compiler() -> int:
    config = vm_engine.new_config(vm_engine.OPTIONS)
    for feature in X86_64_V2 if platform.machine() == "x86_64" else ():
        capi.config_enable_flag(config, feature)
    return vm_engine.new_engine(config)


class _BuildHost:
    """The ops of build time. Those of a run are refused, so the snapshot holds nothing of this machine."""

    def __init__(self, scripts: Sequence[Path]) -> None:
        self._scripts = dict(zip(("build.guest", "build.library"), scripts, strict=False))
        self._node = node_library.load_node()

    def answer(self, call: Sequence[wire.Part]) -> wire.Part:
        return wire.answer(call, int, self._call_op)

    def _call_op(self, name: str, arguments: list[Any]) -> object:
        match name, arguments:
            case "build.guest" | "build.library", []:
                return self._scripts[name].read_text(encoding="utf-8")
            case "build.node_source", [module_id]:
                return self._node["sources"].get(module_id)
            case "build.node_fact", [key]:
                return self._node["facts"][key]
            case "clock.date" | "clock.elapsed" | "clock.origin", []:
                return 0
            case "process.crash", [message, stack]:
                raise BuildError(f"The guest runtime failed to start: {message}\n{stack}")
        raise BuildError(
            f"The guest called {name}{tuple(arguments)!r:.300} while its snapshot was being made"
        )

    def on_interrupt(self) -> None:
        pass


def _booted_memory(bare: Path, scripts: Sequence[Path]) -> bytes:
    memory: Future[bytes] = Future()

    def boot() -> None:
        try:
            instance, host = vm.Instance(vm.Image(str(bare))), _BuildHost(scripts)
            for export in ("_initialize", "boot", "freeze"):
                instance.call(export, host)
            memory.set_result(bytes(instance.memory()))
            instance.close()
        except Exception as error:
            memory.set_exception(error)

    start_on_guest_thread(boot)
    return memory.result()
