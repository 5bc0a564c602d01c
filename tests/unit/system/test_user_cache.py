from pathlib import Path

from secure_exec_cli.system.user_cache import load_cached


def load(path):
    if (content := Path(path).read_bytes()) != b"good":
        raise ValueError("damaged")
    return content


def test_the_cache_makes_a_file_once_and_repairs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    made = []

    def get():
        return load_cached("test", b"key", lambda: made.append(1) or b"good", load, ValueError)

    assert (get(), get(), len(made)) == (b"good", b"good", 1)
    next((tmp_path / "secure-exec").iterdir()).write_bytes(b"bad")
    assert (get(), len(made)) == (b"good", 2)


def test_a_cache_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "secure-exec").mkdir()
    (tmp_path / "secure-exec").chmod(0o777)
    assert load_cached("test", b"key", lambda: b"good", load, ValueError) == b"good"
    assert not list((tmp_path / "secure-exec").iterdir())
