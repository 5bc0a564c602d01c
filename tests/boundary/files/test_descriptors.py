"""Snippets cannot use up the descriptors of the process."""

import errno
import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from secure_exec_cli.gates.files.confined import ConfinedFolder

DEEP = "d/" * 120
PROGRAM = f"""
import json, os, resource, threading
from secure_exec_cli import Policy, Sandbox

resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
policy = Policy().with_overrides(mount=["data:/data:rw"])
are_full, may_end, results = threading.Semaphore(0), threading.Event(), []
HOG = '''
  let code; try {{ for (;;) require("fs").openSync("/data/file") }} catch (error) {{ code = error.code }}
  require("fs").writeSync(1, "full"); code'''

def hold(_):
    are_full.release()
    may_end.wait()

def hog():
    results.append(Sandbox(policy).evaluate(HOG, language="js", on_stdout=hold).value)

threads = [threading.Thread(target=hog) for _ in range(3)]
for thread in threads:
    thread.start()
    are_full.acquire()
spare = [os.open(os.devnull, os.O_RDONLY) for _ in range(32)]
code = "const fs: any = require('fs'), path = '/data/{DEEP}f';"
code += "fs.writeFileSync(path, 'a'); fs.statSync(path).size"
results.append(Sandbox(policy).evaluate(code).value)
may_end.set()
for thread in threads:
    thread.join()
print(json.dumps(results))
"""


def test_runs_that_open_all_they_can_leave_the_host_working(cli, data):
    (data / DEEP).mkdir(parents=True)
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=cli.folder, env=cli.env, capture_output=True, timeout=60)
    assert done.stderr == b""
    assert json.loads(done.stdout) == [1, "EMFILE", "EMFILE", "EMFILE"]


def test_a_walk_does_not_climb_out_of_a_folder_that_was_moved_away(data):
    (data / "sub/inner").mkdir()
    with closing(ConfinedFolder(str(data))) as folder, folder.locate("sub/inner/new") as place:
        os.rename(data / "sub/inner", data.parent / "decoy/inner")
        place.parts.pop()
        with pytest.raises(OSError, match=os.strerror(errno.ENOENT)):
            place.leave()
