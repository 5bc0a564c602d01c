"""`batch --cluster`, against a real scheduler and real workers on the loopback interface."""

import gc
import json
import signal
import socket
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import pytest
from support.deadlines import until

import secure_exec_cli
from secure_exec_cli import Sandbox, UsageError
from secure_exec_cli.batch import cluster as cluster_module
from secure_exec_cli.batch.cluster import connect

# Left to itself, Dask listens on every interface, and serves HTTP there even with no dashboard.
LOOPBACK_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PACKAGE_PARENT = str(Path(secure_exec_cli.__file__).resolve().parent.parent)


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file, env={})
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def add_worker(self, *arguments, **env):
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder, *arguments]
        return self._start("worker", self.address, *options, env={"PYTHONPATH": PACKAGE_PARENT, **env})

    def wait_for_workers(self, count):
        until(lambda: len(self.client.nthreads()) == count)

    def close(self):
        if hasattr(self, "client"):
            self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def _start(self, role, *arguments, env):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK_ONLY, *arguments]
        env = {"HOME": str(self.folder), **env}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=env, stderr=subprocess.DEVNULL))
        return self.processes[-1]


def running_cluster(folder):
    cluster = Cluster(folder)
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        cluster.close()


@pytest.fixture
def empty(tmp_path_factory):
    yield from running_cluster(tmp_path_factory.mktemp("cluster"))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    for cluster in running_cluster(tmp_path_factory.mktemp("cluster")):
        cluster.add_worker(PLACE="worker", TOKEN="the-worker's-token")
        cluster.wait_for_workers(1)
        yield cluster


def write_jobs(cli, jobs):
    return cli.write("jobs/jobs.jsonl", "".join(json.dumps(job) + "\n" for job in jobs))


def slow_jobs(count):
    code = "await new Promise((done) => setTimeout(done, 10)); export default inputs.n * 2"
    return [
        {"id": f"j{n}", "code": code, "inputs": {"n": n}, "expect": {"value": n * 2}} for n in range(count)
    ]


def results(stdout):
    return [json.loads(line) for line in stdout.splitlines()]


def assert_refused(done, words):
    assert (done.returncode, done.stdout) == (2, b"")
    assert words in done.stderr.decode()
    assert len(done.stderr.splitlines()) == 1, done.stderr


def test_every_job_has_one_result_when_a_worker_is_killed(cli, empty):
    victim = empty.add_worker()
    empty.wait_for_workers(1)
    [victim_address] = empty.client.nthreads()
    jobs = slow_jobs(200)
    batch = cli.start("batch", write_jobs(cli, jobs), "--cluster", empty.address, bufsize=0)
    first = batch.stdout.readline()
    victim.send_signal(signal.SIGSTOP)  # so that it surely dies with work in hand
    until(lambda: empty.client.processing()[victim_address])
    empty.add_worker()
    empty.wait_for_workers(2)
    victim.kill()
    rest, stderr = batch.communicate(timeout=60)
    found = [(result["id"], result["value"], result["passed"]) for result in results(first + rest)]
    assert found == [(job["id"], job["expect"]["value"], True) for job in jobs]
    assert (batch.returncode, stderr) == (0, b"200 of 200 passed\n")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_the_batch_waits_for_a_worker_and_ends_with_the_scheduler(cli, empty, how):
    batch = cli.start("batch", write_jobs(cli, slow_jobs(5000)), "--cluster", empty.address, bufsize=0)
    assert b"waiting for a worker" in batch.stderr.readline()
    empty.add_worker()
    first = batch.stdout.readline()
    empty.client.close()
    empty.scheduler.send_signal(how)
    rest, stderr = batch.communicate(timeout=60)
    assert batch.returncode == 2
    assert f"Lost the scheduler at {empty.address}".encode() in stderr.splitlines()[-1]
    assert all(line.startswith(b"secure-exec: ") for line in stderr.splitlines()), stderr
    # No job is blamed for it, so --resume runs all that are left.
    assert all(result["passed"] for result in results(first + rest))


def test_an_adaptive_cluster_with_no_worker_gets_one(cli, tmp_path):
    program = f"""
import subprocess, sys
from distributed import LocalCluster

options = dict(host="127.0.0.1", dashboard_address="127.0.0.1:0", protocol="tcp", processes=False)
with LocalCluster(n_workers=0, threads_per_worker=1, local_directory=".", **options) as cluster:
    cluster.adapt(minimum=0, maximum=1, interval="50ms")
    command = {cli.command!r} + ["batch", sys.argv[1], "--cluster", cluster.scheduler_address]
    sys.exit(subprocess.run(command, timeout=45).returncode)
"""
    command = [sys.executable, "-c", program, write_jobs(cli, slow_jobs(3))]
    done = subprocess.run(command, cwd=tmp_path, env=cli.env, capture_output=True, timeout=60)
    assert (done.returncode, [each["value"] for each in results(done.stdout)]) == (0, [0, 2, 4]), done.stderr


def test_a_worker_needs_the_same_version(cli, empty):
    other = cli.folder / "other"
    cli.write("other/secure_exec_cli-0.0.1.dist-info/METADATA", "Name: secure-exec-cli\nVersion: 0.0.1\n")
    worker = empty.add_worker(PYTHONPATH=f"{other}:{PACKAGE_PARENT}")
    empty.wait_for_workers(1)
    arguments = ["batch", write_jobs(cli, slow_jobs(1)), "--cluster", empty.address]
    assert_refused(cli(*arguments), "it has version 0.0.1")

    worker.kill()
    empty.wait_for_workers(0)
    hide = cli.write("hide.py", "import sys; sys.modules['secure_exec_cli'] = None")
    empty.add_worker("--preload", cli.folder / hide)
    empty.wait_for_workers(1)
    assert_refused(cli(*arguments), "it is not installed there")


def test_files_are_the_clients_and_variables_and_secrets_are_the_workers(cli, shared):
    policy = """
        [env]
        pass = ["PLACE"]
        [secrets.TOKEN]
        from_env = "TOKEN"
        hosts = ["localhost"]
    """
    cli.write("jobs/place.ts", "export default [process.env.PLACE, process.env.TOKEN] as string[]")
    jobs = write_jobs(cli, [{"id": "place", "file": "place.ts"}])
    options = ["--policy", cli.write("policy.toml", policy), "--cluster", shared.address]
    done = cli("batch", jobs, *options, env={"PLACE": "client"})
    assert (done.returncode, done.stderr) == (0, b"1 of 1 passed\n")
    assert results(done.stdout)[0]["value"] == ["worker", "secure-exec-secret-TOKEN-placeholder"]


def test_problems_and_test_files_are_the_clients(cli, shared):
    problem = {"task_id": "t", "prompt": "const f = () => ", "test": "console.assert(f() === 1)"}
    samples = write_jobs(cli, [{"task_id": "t", "completions": ["1", "2"]}])
    problems = cli.write("problems", json.dumps(problem))
    done = cli("batch", samples, "--problems", problems, "--cluster", shared.address)
    assert [(each["group"], each["passed"]) for each in results(done.stdout)] == [("t", True), ("t", False)]

    cli.write("jobs/a.test.js", "test('reads', () => expect(text).toBe('x'))")
    code = "const text = require('fs').readFileSync('a', 'utf8')"
    job = {"code": code, "test_file": "a.test.js", "files": {"a": "x"}, "limits": {"cpu": "9s"}}
    done = cli("batch", write_jobs(cli, [job]), "--cluster", shared.address)
    assert (done.returncode, results(done.stdout)[0]["tests"][0]["name"]) == (0, "reads")


def test_equal_tasks_each_run_and_are_then_forgotten(shared):
    with connect(shared.address) as executor:
        futures = [executor.submit(uuid.uuid4) for _ in range(20)]
        assert len({future.result(60) for future in futures}) == 20
        with pytest.raises(ZeroDivisionError):
            executor.submit(divmod, 1, 0).result(60)
        # Dask lets go of a task when its future is collected, and an idle process collects no cycles.
        until(lambda: gc.collect() >= 0 and not any(shared.client.has_what().values()))


@pytest.mark.parametrize("address", ["", "localhost", "tcp://127.0.0.1:99999", "http://127.0.0.1:1", ":1"])
def test_a_bad_address(address):
    with pytest.raises(UsageError, match="takes a scheduler's address"), connect(address):
        pass


@pytest.mark.parametrize("listens", [False, True])
def test_an_address_with_no_scheduler(listens, monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UsageError, match=f"Cannot reach a Dask scheduler at {address}"), connect(address):
            pass


def test_a_missing_extra(cli):
    cli.write("hidden/distributed.py", "raise ImportError")
    env = {"PYTHONPATH": f"{cli.folder / 'hidden'}:{PACKAGE_PARENT}"}
    done = cli("batch", write_jobs(cli, slow_jobs(1)), "--cluster", "127.0.0.1:1", env=env)
    assert_refused(done, "pip install 'distributed>=")


class Elsewhere(ThreadPoolExecutor):
    """Calls `before` with each task, and notes the most tasks that it held at once."""

    def __init__(self, before):
        super().__init__(1)
        self.before = before
        self.futures = []
        self.most_in_flight = 0

    def submit(self, *call):
        self.before(self)
        self.futures.append(super().submit(*call))
        self.most_in_flight = max(self.most_in_flight, sum(not future.done() for future in self.futures))
        return self.futures[-1]


def test_a_jobs_file_travels_with_it(tmp_path):
    (file := tmp_path / "a.ts").write_text("42 as number")
    with Elsewhere(lambda _: file.unlink()) as executor:
        [result] = Sandbox().map([{"file": "a.ts"}], executor=executor, base=tmp_path)
    assert result.value == 42


def test_more_is_sent_as_the_cluster_grows():
    with Elsewhere(lambda executor: setattr(executor, "_max_workers", 8)) as executor:
        assert all(result.passed for result in Sandbox().map(slow_jobs(60), executor=executor))
    assert executor.most_in_flight > 8


def test_a_dry_batch_is_dry_on_the_workers_and_takes_its_answers_there(cli, shared, server):
    answers = f'version = 1\n[[request]]\nmethod = "POST"\nurl = "{server.url}/a"\njson = 7'
    code = f"await (await fetch('{server.url}/a', {{ method: 'POST' }})).json()"
    jobs = [{"code": code, "expect": {"value": 7}}, {"code": "1", "test": f"assert.equal({code}, 7)"}]
    jobs[1]["test"] = f"import assert from 'node:assert'; {jobs[1]['test']}"
    flags = ["--allow-net", server.url, "--answers", cli.write("a.toml", answers), "--strict"]
    done = cli("batch", write_jobs(cli, jobs), "--cluster", shared.address, *flags)
    assert (done.returncode, [each["dry_run"] for each in results(done.stdout)]) == (0, [True, True])
    assert server.received == []
