"""`python -m builder.release` fills dist/ with the sdist and this platform's wheel, and checks the wheel."""

import re
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from builder.cache import PROJECT, BuildError

ESBUILD = "secure_exec_cli/_built/esbuild"
LAUNCHER = "secure_exec_cli/_built/confined"
REQUIRED = {ESBUILD, "secure_exec_cli/_built/runtime.cwasm", "secure_exec_cli/_built/NOTICES.txt"}
REQUIRED_ON_LINUX = REQUIRED | {LAUNCHER, "secure_exec_cli/_built/confine.so"}
TAG = re.compile(
    r"-py3-none-(?:manylinux2014|musllinux_1_1|macosx_(?P<macos>\d+)_0)_(?P<cpu>x86_64|aarch64|arm64)\.whl$"
)

ELF, MACH_O = b"\x7fELF", b"\xcf\xfa\xed\xfe"
ELF_CPUS = {"x86_64": 62, "aarch64": 183, "arm64": 183}
MACH_O_CPUS = {"x86_64": 0x1000007, "arm64": 0x100000C}
PT_DYNAMIC, DT_NEEDED, LC_BUILD_VERSION = 2, 1, 0x32


def main() -> None:
    (dist := PROJECT / "dist").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=dist) as draft:
        # `build` makes the wheel from the sdist, which shows that the sdist is whole.
        if subprocess.run([sys.executable, "-m", "build", "--outdir", draft, PROJECT]).returncode:
            raise BuildError("The build failed. It needs the `build` package: see CONTRIBUTING.md")
        check_wheel(next(Path(draft).glob("*.whl")))
        for file in sorted(Path(draft).iterdir()):
            print(file.replace(dist / file.name))


def check_wheel(path: Path) -> None:
    """Raises unless all the machine code in the wheel runs wherever its tag says."""
    if not (tag := TAG.search(path.name)):
        raise BuildError(f"{path.name} is not tagged for a supported platform")
    with zipfile.ZipFile(path) as wheel:
        required = REQUIRED if tag["macos"] else REQUIRED_ON_LINUX
        if missing := required - set(wheel.namelist()):
            raise BuildError(f"{path.name} lacks {', '.join(sorted(missing))}")
        for program in sorted(required & {ESBUILD, LAUNCHER}):
            if not wheel.getinfo(program).external_attr >> 16 & 0o100:
                raise BuildError(f"{program} is not executable")
        for name in wheel.namelist():
            content = wheel.read(name)
            if content.startswith(ELF):
                fault = _elf_fault(content, tag["cpu"], tag["macos"])
            elif content.startswith(MACH_O):
                fault = _mach_o_fault(content, tag["cpu"], tag["macos"])
            else:
                continue
            if fault:
                raise BuildError(f"The tag of {path.name} is untrue: {name} {fault}")


def _elf_fault(content: bytes, cpu: str, macos: str | None) -> str | None:
    machine, table, entry_size, entries = struct.unpack_from("<18xH12xQ14xHH", content)
    segments = [struct.unpack_from("<I4xQ16xQ", content, table + n * entry_size) for n in range(entries)]
    if machine != ELF_CPUS[cpu]:
        return "is for another CPU"
    # Wasmtime's compiled modules are ELF on every system, but have no segments.
    if macos and segments:
        return "is for Linux"
    dynamic = b"".join(content[start : start + size] for kind, start, size in segments if kind == PT_DYNAMIC)
    return "links to system libraries" if (DT_NEEDED,) in struct.iter_unpack("<Q8x", dynamic) else None


def _mach_o_fault(content: bytes, cpu: str, macos: str | None) -> str | None:
    machine, commands = struct.unpack_from("<4xI8xI", content)
    if not macos:
        return "is for macOS"
    if machine != MACH_O_CPUS.get(cpu):
        return "is for another CPU"
    offset = 32
    for _ in range(commands):
        command, size, minor, major = struct.unpack_from("<II5xBH", content, offset)
        if command == LC_BUILD_VERSION:
            return f"needs macOS {major}.{minor}" if (major, minor) > (int(macos), 0) else None
        offset += size
    return "does not say which macOS it needs"


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(str(error))
