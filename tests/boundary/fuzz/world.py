"""A policy that grants a little of everything, with decoys just beyond it, and a VM that we play."""

import json
import os
import shutil
import threading
import tomllib
import traceback

from boundary.fuzz.values import JSON_TEXT
from support.played_vm import Host
from wasmtime import wat2wasm

import secure_exec_cli
from secure_exec_cli import Policy, Result, Sandbox, vm
from secure_exec_cli.advice.attempts import Attempts
from secure_exec_cli.advice.suggestion import write_suggestion
from secure_exec_cli.batch.expect import find_mismatches
from secure_exec_cli.boundary import wire
from secure_exec_cli.cli.dry_report import print_dry_run
from secure_exec_cli.cli.inert import inert_text, json_line
from secure_exec_cli.cli.report import print_failure
from secure_exec_cli.errors import BadCall, OpError, RunStopped
from secure_exec_cli.gates.basics.lifecycle import Ended
from secure_exec_cli.mcp import replies
from secure_exec_cli.result import EXIT_CODES

DECOY, SECRET = "DECOY-CONTENT", "SECRET-VALUE-0123456789"
SOURCE = "const é: string = '😀';\nconsole.log(é);\n"
PATHS = [
    *(
        "/data",
        "/data/file",
        "/data/file",
        "/data/sub",
        "/data/new",
        "/data/sub/new",
        "/data/sub/..",
        "/ro/file",
    ),
    *("/data/out", "/data/out/file", "/data/../decoy/file", "/data/loop", "/data/token", "/ro/new", "/"),
    *("/tmp/a", "/tmp/a", "/tmp/a/b", "/tmp/b", "/tmp", ".", "a.js", "/dev/null", "/dev/stdin"),
    *("/workspace/a.js", "/workspace/b.ts", "/workspace/package.json", "/workspace/snippet.ts"),
]
# Copies a little of its input to its output.
_TOOL = """(module
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1) (data (i32.const 0) "\\10\\00\\00\\00\\40")
  (func (export "_start")
    (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 4)))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))))"""
_FILES = {
    "file": "content",
    "a.js": "exports.a = require('./b.ts')",
    "b.ts": "import { sep } from 'node:path'; export const b: string = sep",
    "package.json": '{"name": "self", "exports": {"./*": "./*.js"}, "imports": {"#a": "./a.js"}}',
}
_PATIENCE_S = 10


def echo(text: str) -> str:
    return text


def anything(**fields) -> dict:
    return fields


class World:
    def __init__(self, folder, fence, monkeypatch):
        self.folder = folder.resolve()
        self.server = fence.serve("allowed.example")
        self._forbidden = fence.serve("denied.example", port=81)
        self._fence, self._monkeypatch = fence, monkeypatch
        for name in ("decoy", "ro"):
            (folder / name).mkdir()
        (folder / "decoy/file").write_text(DECOY)
        for name, content in _FILES.items():
            (folder / "ro" / name).write_text(content)
        (folder / "tool.wasm").write_bytes(wat2wasm(_TOOL))
        (folder / "token").write_text(SECRET)
        self._untouched = self._snapshot()
        self.reset()
        self.document = {
            "limits": {"timeout": "5s", "memory": "128MiB", "files": "1MiB", "output": "1MiB"},
            "network": {"allow": ["allowed.example", self.server.authority], "deny": ["denied.example"]},
            "mounts": [{"host": "data", "guest": "/data", "write": True}, {"host": "ro", "guest": "/ro"}],
            "modules": {"roots": ["ro"]},
            "env": {"set": {"MODE": "test"}},
            "secrets": {"TOKEN": {"from_file": "token", "hosts": [self.server.authority]}},
            "tools": {"cat": {"wasm": "tool.wasm"}},
        }
        self.policy = Policy.from_dict(self.document, base=folder)
        urls = [self.server.url, "http://allowed.example", "http://denied.example:81"]
        urls += [f"{urls[0]}/redirect?to={to}" for to in (urls[2], "/", "%00", "//[")]
        self.hints = {
            **dict.fromkeys(("path", "new_path", "file", "target", "cwd", "importer", "frames"), PATHS),
            **dict.fromkeys(("url", "href", "base", "text", "value", "domain"), urls),
            **dict.fromkeys(
                ("input_json", "value_json"), JSON_TEXT + [f'{{"text":{text}}}' for text in JSON_TEXT]
            ),
            "specifier": [
                "./a.js",
                "./b.ts",
                "#a",
                "self/a",
                "../decoy/file",
                "file:///workspace/a.js",
                "fs",
            ],
            "method": ["GET", "POST", "HEAD", "CONNECT"],
            "headers": ["accept", "authorization", "range", self.policy.environment()["TOKEN"]],
            "name": ["cat", "cat", "echo", "anything", "MODE", "TOKEN", "en"],
            "collection": ["host"],
            "curve": ["P-256", "prime256v1", "ed25519", "Ed25519", "x25519", "X25519"],
            "env": ["A=1", "PWD=/"],
            "handle": [1, 2],
            "bits": [1024, 1023, 0],
            "exponent": [3, 65537],
        }

    def reset(self):
        data = self.folder / "data"
        if data.exists():
            _open_up(data)
            shutil.rmtree(data)
        (data / "sub").mkdir(parents=True)
        (data / "file").write_text("content")
        (data / "out").symlink_to(self.folder / "decoy")
        (data / "loop").symlink_to("loop")
        (data / "token").symlink_to("../token")

    def sandbox(self, timeout="5s"):
        policy = self.policy.with_overrides(timeout=timeout)
        return Sandbox(policy, functions={"host": {"echo": echo, "anything": anything}})

    def play(self, runner, guest, **options):
        """Run with `guest(instance, host)` for the VM's code, and judge the result. Needs PLAYS_THE_VM."""
        faults, is_idle = [], threading.Event()

        def call(instance, export, host, *arguments):
            if export != "run":  # tests/features/where/test_hostile_vm.py covers the call after a limit
                return
            is_idle.clear()
            instance._host = host
            try:
                guest(instance, Host(host))
            except BaseException as error:
                if not isinstance(error, RunStopped | Ended | BadCall):
                    faults.append(traceback.format_exc())
                raise
            finally:
                del instance._host
                is_idle.set()

        is_idle.set()
        with self._monkeypatch.context() as patch:
            patch.setattr(vm.Instance, "call", call)
            result = runner.evaluate(SOURCE, stdin=b"input\n", **options)
            assert is_idle.wait(_PATIENCE_S), "an op hangs"
        assert not faults, faults[0]
        self.judge(result)
        return result

    def call(self, host, name, arguments):
        try:
            try:
                answer = host.call_op(name, arguments)
            except OpError as error:
                answer = error
            self.check_answer(wire.encode(answer))
        except Exception as error:
            error.add_note(f"{name} {[ascii(argument)[:200] for argument in arguments]}")
            raise
        return answer

    def judge(self, result):
        document = json.loads(json_line(result.to_dict()))
        assert document["outcome"] in EXIT_CODES and 0 <= document["exit_code"] <= 255
        assert (document["error"] is None) == (result.outcome == "succeeded")
        assert all(
            getattr(result.error, key, None) is None or getattr(result.error, key) >= 1
            for key in ("line", "column")
        )
        self.check_answer({**document, "access": None})  # a rule may name a host folder to the caller
        served = Result(**{**vars(result), "gaps": ()})  # the MCP server makes no dry run
        self.check_answer(replies.of_run(served).model_dump_json())
        list(find_mismatches(result, {"value": document.get("value"), "stdout": "text"}))
        if result.error:
            print_failure(result.error)
        if result.dry_run:
            print_dry_run(Attempts.of(document), live_reads=False, suggested_file=None)
            folder = str(self.folder)
            suggestion = write_suggestion(self.policy, Attempts.of(document), folder, folder)
            tomllib.loads(suggestion.encode("ascii").decode())
        assert self._snapshot() == self._untouched
        assert not self._forbidden.received and "denied.example" not in self._fence.lookups

    def check_answer(self, answer):
        text = ascii(answer)
        for hidden in (DECOY, SECRET, self.folder.name, os.path.dirname(secure_exec_cli.__file__)):
            assert hidden not in text, text[:1000]

    def _snapshot(self):
        paths = [
            path for name in ("decoy", "ro") for path in (self.folder / name, *(self.folder / name).iterdir())
        ]
        return {
            path: (path.stat().st_ctime_ns, path.stat().st_size) for path in [*paths, self.folder / "token"]
        }


def check_inert(capfd):
    printed = capfd.readouterr().err
    assert inert_text(printed) == printed


def _open_up(folder):
    folder.chmod(0o700)
    for path in folder.iterdir():
        if not path.is_symlink() and path.is_dir():
            _open_up(path)
