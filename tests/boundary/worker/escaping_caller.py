"""A program with secrets and a sandbox, in whose workers code has escaped. It prints what that code reached.

It is a process of its own so that it can lack a layer or root, and so that the probes aim at it alone.
"""

import json
import os
import secrets
import socket
import sys
from pathlib import Path

import psutil
from boundary.worker import processes
from support import escapes

from secure_exec_cli import Policy, Sandbox
from secure_exec_cli.budget import Budget
from secure_exec_cli.isolation import process
from secure_exec_cli.limits import Limits

USES_THE_SECRET = """
    globalThis.kept = inputs.kept;
    const headers: Record<string, string> = { authorization: `Bearer ${process.env.TOKEN}` };
    (await (await fetch(inputs.url, { headers })).json()).headers.authorization
"""


def main(port, *canaries):
    texts = {name: secrets.token_hex(16) for name in ("a string", "kept in the VM", "kept in Python")}
    texts |= {"the secret": os.environ["TOKEN"], "a variable": os.environ["UNRELATED"]}
    for fd in (os.open(canaries[0], os.O_RDONLY), *os.pipe(), socket.socket().detach()):
        os.set_inheritable(fd, True)
    callers_files = processes.open_files("self")

    process._BOOT = processes.boot_after(escapes.PRELUDE + processes.ESCAPE)
    host = f"127.0.0.1:{port}"
    document = {"network": {"allow": [host]}, "secrets": {"TOKEN": {"from_env": "TOKEN", "hosts": [host]}}}
    sandbox, family = Sandbox(Policy.from_dict(document), isolation="process"), processes.Family()
    session = sandbox.session()
    inputs = {"url": f"http://{host}/", "kept": texts["kept in the VM"]}
    result = session.evaluate(USES_THE_SECRET, inputs=inputs)
    assert result.value.startswith("Bearer "), result.error

    code = f"{escapes.PRELUDE}\nkept, found = {texts['kept in Python']!r}, []"
    for canary in canaries:
        code += f"{escapes.run_probes(escapes.Targets(canary, int(port)))}\nfound += worked"
    code += "\ncaller.check_in()"

    def examine(kind, ask):
        seen = {}

        class Watchful(Budget):
            def check_progress(self):  # the worker waits in `check_in` meanwhile
                pid = family.one(kind).pid
                in_memory = processes.find_in_memory(pid, texts.values())
                seen["in memory"] = [name for name, text in texts.items() if text in in_memory]
                seen["variables"] = sorted(psutil.Process(pid).environ().keys() - {"LD_LIBRARY_PATH"})
                seen["descriptors"] = sorted(processes.open_files(pid) & callers_files)

        [worked] = ask(Watchful(Limits(timeout=60, cpu=None)), "escape:run", code)
        return {"worked": worked, **seen}

    backend, esbuild = sandbox._backend, family.one("esbuild")
    report = {
        "layers": result.isolation,
        "worker": examine("worker", backend.ask),
        "throwaway": examine("throwaway", lambda budget, *request: backend.ask_apart(budget, None, *request)),
        "esbuild": {
            "is confined": processes.is_confined(esbuild.pid),
            "variables": list(esbuild.environ()),
            "descriptors": sorted(processes.open_files(esbuild.pid) & callers_files),
        },
        "canaries": [Path(canary).read_text() for canary in canaries],
        "user": os.getuid(),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
