"""The system allows less than the policy does."""

import json
import resource
import sys
import threading

import pytest

from secure_exec_cli import evaluate
from secure_exec_cli.boundary import guest_threads
from secure_exec_cli.isolation import vm
from secure_exec_cli.limits import MIB
from secure_exec_cli.system import scarcity

HOG = "const kept = []; for (;;) kept.push(new Uint8Array(1e6))"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="macOS does not enforce these limits")


@on_linux
@pytest.mark.parametrize(
    ("kind", "mebibytes", "named"),
    [
        (resource.RLIMIT_AS, 100, "ulimit -v is 100MiB"),
        (resource.RLIMIT_AS, 300, "ulimit -v is 300MiB"),  # enough to get as far as esbuild
        (resource.RLIMIT_AS, 2000, "ulimit -v is 2000MiB"),
        (resource.RLIMIT_DATA, 50, "ulimit -d is 50MiB"),
    ],
)
def test_a_run_that_cannot_start_names_the_limit(cli, limited, kind, mebibytes, named):
    done = cli("eval", "1", "--json", **limited(kind, mebibytes * MIB))
    result = json.loads(done.stdout)
    assert (done.returncode, result["outcome"], done.stderr) == (125, "errored", b"")
    assert named in result["error"]["message"]


@on_linux
def test_a_run_that_outgrows_the_process_names_the_limit(cli, limited):
    options = limited(resource.RLIMIT_DATA, 200 * MIB)
    assert cli("eval", "42", **options).stdout == b"42\n"
    done = cli("eval", HOG, **options)
    assert done.returncode == 137
    assert b"ulimit -d is 200MiB" in done.stderr.splitlines()[0]


@on_linux
@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_batch_without_memory_passes_no_job(cli, limited, jobs, workers):
    done = cli(
        "batch", "-", "--workers", workers, input=jobs(range(3)), **limited(resource.RLIMIT_DATA, 60 * MIB)
    )
    assert done.returncode in (1, 125)
    assert b"ulimit -d is 60MiB" in done.stdout + done.stderr and b"Traceback" not in done.stderr


def test_a_run_stops_short_of_its_containers_limit(monkeypatch):
    uncached = scarcity.most_vm_bytes.__wrapped__
    for module in (scarcity, vm):
        monkeypatch.setattr(module, "most_vm_bytes", uncached)
    monkeypatch.setattr(scarcity, "_container_bytes", lambda: 64 * MIB)
    result = evaluate(HOG)
    assert result.error.code == "ERR_MEMORY_LIMIT" and "its container has 64MiB" in result.error.message
    assert result.usage.peak_memory_bytes <= 16 * MIB


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"memory.max": "100\n"}, 100),
        ("0::/", {"memory.max": "max\n"}, None),
        ("0::/a/b:c", {"a/memory.max": "100", "a/b:c/memory.max": "200"}, 100),
        ("4:memory:/docker/a\n0::/", {"memory/memory.limit_in_bytes": "100"}, 100),
        ("4:memory:/", {"memory/memory.limit_in_bytes": "9223372036854771712"}, None),
    ],
)
def test_a_containers_limit_is_found(tmp_path, membership, files, expected):
    for name, text in {"cgroup": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert scarcity._container_bytes(str(tmp_path / "cgroup"), str(tmp_path)) == expected


def test_a_thread_that_cannot_start_is_a_result_and_the_next_run_works(monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    with monkeypatch.context() as patch:
        patch.setattr(guest_threads.start_on_guest_thread.__self__, "_idle", [])
        patch.setattr(threading.Thread, "start", refuse)
        result = evaluate("1")
    assert result.outcome == "errored" and "another thread" in result.error.message
    assert evaluate("1").value == 1
