"""A wheel is refused when its tag is untrue of the binaries in it."""

import struct
import zipfile

import pytest

from builder.cache import BuildError
from builder.release import ESBUILD, REQUIRED_ON_LINUX, check_wheel
from builder.wheel_tag import platform_tag

LINUX, MACOS = "manylinux2014_x86_64", "macosx_12_0_arm64"


def elf(machine=62, dynamic_tag=0):
    header = struct.pack("<4s14xH12xQ14xHH6x", b"\x7fELF", machine, 64, 56, 1)
    return header + struct.pack("<I4xQ16xQ16x", 2, 120, 16) + struct.pack("<Q8x", dynamic_tag)


def mach_o(cpu=0x100000C, version=0x0C0000):
    return struct.pack("<II8xI12x4I", 0xFEEDFACF, cpu, 1, 0x32, 24, 1, version)


def wheel(folder, tag, esbuild, mode=0o755):
    path = folder / f"secure_exec_cli-1-py3-none-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name in REQUIRED_ON_LINUX:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = mode << 16
            archive.writestr(entry, esbuild if name == ESBUILD else b"")
    return path


@pytest.mark.parametrize(
    ("tag", "good", "bad", "fault"),
    [
        (LINUX, elf(), elf(machine=183), "another CPU"),
        (LINUX, elf(), elf(dynamic_tag=1), "links to system libraries"),
        (LINUX, elf(), mach_o(), "is for macOS"),
        (MACOS, mach_o(), elf(machine=183), "is for Linux"),
        (MACOS, mach_o(), mach_o(cpu=0x1000007), "another CPU"),
        (MACOS, mach_o(), mach_o(version=0x0C0300), "needs macOS 12.3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_binary_must_suit_the_tag(tmp_path, tag, good, bad, fault):
    check_wheel(wheel(tmp_path, tag, good))
    with pytest.raises(BuildError, match=fault):
        check_wheel(wheel(tmp_path, tag, bad))


def test_a_wheel_for_any_platform_is_refused(tmp_path):
    with pytest.raises(BuildError, match="not tagged"):
        check_wheel(wheel(tmp_path, "any", elf()))


def test_esbuild_must_be_executable(tmp_path):
    with pytest.raises(BuildError, match="not executable"):
        check_wheel(wheel(tmp_path, LINUX, elf(), mode=0o644))


@pytest.mark.parametrize(
    ("system", "tag"), [("musllinux_1_2_x86_64", "musllinux_1_1_x86_64"), ("manylinux_2_36_x86_64", LINUX)]
)
def test_the_tag_names_the_c_library_that_python_runs_on(tmp_path, monkeypatch, system, tag):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: ["linux_x86_64", system])
    assert platform_tag() == tag
    check_wheel(wheel(tmp_path, tag, elf()))
