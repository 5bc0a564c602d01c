from pathlib import Path

import pytest

from secure_exec_cli.system.assets import asset_path
from secure_exec_cli.vm import portable


@pytest.mark.parametrize("name", ["runtime", "testing", "typescript"])
def test_each_snapshot_has_a_portable_form(name):
    packed, machine_code = (Path(asset_path(f"{name}.{end}")).read_bytes() for end in ("portable", "cwasm"))
    assert portable.unpack(packed, machine_code).startswith(b"\0asm")


def test_damage_to_the_borrowed_memory_is_noticed():
    packed = portable.pack(b"before MEMORY after", b"code MEMORY", b"MEMORY")
    assert portable.unpack(packed, b"code MEMORY") == b"before MEMORY after"
    with pytest.raises(ValueError, match="damaged"):
        portable.unpack(packed, b"code MEMORx")
