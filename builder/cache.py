"""A cache of build steps by the content of their inputs, so that editing guest code rebuilds in seconds."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


class BuildError(Exception):
    """A step failed. The message holds the tool's own output."""


def cache_root() -> Path:
    if chosen := os.environ.get("SECURE_EXEC_BUILD_CACHE"):
        return Path(chosen).resolve()
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "secure-exec-build"


def cached(step: str, inputs: Iterable[str | Path], make: Callable[[Path], object]) -> Path:
    """The folder that `make` fills for these inputs. A path stands for the content of its file."""
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(hashlib.sha256(item.read_bytes() if isinstance(item, Path) else item.encode()).digest())
    folder = cache_root() / f"{step}-{digest.hexdigest()[:20]}"
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            sys.stderr.write(f"secure-exec build: {step}\n")  # in one piece, since steps run at once
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            make(draft)
            draft.rename(folder)
    return folder


def run(
    command: Sequence[str | Path], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> str:
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **(env or {})}, capture_output=True, text=True)
    if done.returncode:
        raise BuildError(f"{' '.join(map(str, command))[:400]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout
