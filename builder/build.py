"""Fill secure_exec_cli/_built with all that the installed product needs."""

import hashlib
import os
import shutil
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from builder import confine, engine, fetch, frameworks, guest, intl, notices, snapshot, typecheck
from builder.cache import PROJECT, BuildError

BUILT = PROJECT / "secure_exec_cli" / "_built"
# With more, nothing ends sooner: QuickJS and the patterns of dates each take one core for a long time.
_MOST_WORKERS = 4


def build() -> None:
    """The path from QuickJS to the snapshots is the longest, so it keeps a worker. Intl has the rest."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_WORKERS))
    try:
        guests = pool.submit(_bundle_guests)
        snapshots = pool.submit(_make_snapshots, guests)
        services = {service: pool.submit(intl.record, service) for service in intl.services()}

        BUILT.mkdir(exist_ok=True)
        if sys.platform == "linux":
            for file in confine.compile_confinement():
                _install(file, BUILT / file.name)
        for name, folder in snapshots.result().items():
            _install_snapshot(folder, BUILT / name)
        _install(fetch.esbuild(), BUILT / "esbuild")
        shutil.rmtree(BUILT / "intl", ignore_errors=True)
        for service, recording in services.items():
            shutil.copytree(recording.result(), BUILT / "intl" / service)
        (BUILT / "NOTICES.txt").write_text(notices.collect_notices(), encoding="utf-8")
    finally:
        pool.shutdown(cancel_futures=True)


def build_plain_copy(parent: Path) -> None:
    """With `parent` on Python's path, snippets run on an engine without engine/fast/."""
    if not BUILT.exists():
        raise BuildError("Build the package first, with `python -m builder`")
    image = snapshot.make_snapshot(engine.compile_engine(engine.PLAIN), guest.bundle("main.ts"))
    package = shutil.copytree(BUILT.parent, parent / BUILT.parent.name, dirs_exist_ok=True)
    _install_snapshot(image, package / BUILT.name / "runtime")


def _bundle_guests() -> dict[str, list[Path]]:
    """The scripts of each snapshot, by its name."""
    return {
        "runtime": [guest.bundle("main.ts")],
        "testing": [guest.bundle("testing/main.ts"), frameworks.bundle()],
        "typescript": [typecheck.bundle()],
    }


def _make_snapshots(guests: Future[dict[str, list[Path]]]) -> dict[str, Path]:
    module = engine.compile_engine()
    return {name: snapshot.make_snapshot(module, *scripts) for name, scripts in guests.result().items()}


def _install_snapshot(folder: Path, stem: Path) -> None:
    for suffix in (".cwasm", ".portable"):
        _install(folder / f"image{suffix}", stem.with_suffix(suffix))
    # Cached bytecode is for one engine only, and a run has no time to hash it.
    with open(folder / "image.cwasm", "rb") as image:
        stem.with_suffix(".sha256").write_text(
            hashlib.file_digest(image, "sha256").hexdigest(), encoding="ascii"
        )


def _install(source: Path, target: Path) -> None:
    """By renaming, since a running process may have the old file mapped."""
    draft = target.with_name(f"{target.name}.draft")
    shutil.copy(source, draft)
    draft.replace(target)
