"""The atomic write, with nameless drafts and with the named ones of macOS."""

import contextlib
import os
import stat

import pytest

from secure_exec_cli.system import replace
from secure_exec_cli.system.replace import Draft, replace_file


@pytest.fixture(autouse=True, params=["nameless", "named"])
def drafts(request, monkeypatch):
    if request.param == "named":
        monkeypatch.setattr(replace, "_open_nameless", lambda *_: None)


def test_a_file_is_created_and_then_replaced(tmp_path):
    path = tmp_path / "file"
    replace_file(str(path), [b"o", b"ld"])
    assert path.read_bytes() == b"old"
    replace_file(str(path), [b"new"], mode=0o662)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o662)
    assert os.listdir(tmp_path) == ["file"]


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    def pieces():
        yield bytes(100_000)
        raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    (tmp_path / "folder").mkdir()
    with pytest.raises(KeyboardInterrupt):
        replace_file(str(tmp_path / "file"), pieces())
    with pytest.raises(IsADirectoryError):
        replace_file(str(tmp_path / "folder"), [b"new"])
    assert (tmp_path / "file").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["file", "folder"]


def test_an_exclusive_draft_replaces_nothing(tmp_path):
    path = tmp_path / "file"
    for content, outcome in ((b"first", contextlib.nullcontext()), (b"next", pytest.raises(FileExistsError))):
        with contextlib.closing(Draft(str(path), None, 0o600)) as draft, outcome:
            os.write(draft.descriptor, content)
            draft.publish(exclusive=True)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"first", ["file"])
