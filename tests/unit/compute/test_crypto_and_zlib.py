"""What Node cannot judge: limits, and what we lack. The rest is in conformance/cases/crypto."""

import base64
import random
import zlib

import brotli
import psutil
import pytest
from support.deadlines import until

from secure_exec_cli import Cancel, Policy, Sandbox
from secure_exec_cli.budget import Budget
from secure_exec_cli.compute.computing import Computing
from secure_exec_cli.errors import OpError
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.isolation.services import Services
from secure_exec_cli.isolation.worker import ThrowawayWorker
from secure_exec_cli.limits import Limits
from secure_exec_cli.ops.table import find_computing_op

IMPORTS = "import crypto from 'node:crypto'; import zlib from 'node:zlib';"
ENDLESS_PBKDF2 = "crypto.pbkdf2Sync('a', 'b', 2 ** 31 - 1, 64, 'sha512')"


def evaluate(code, cancel=None, **limits):
    sandbox = Sandbox(Policy.from_dict({"limits": limits}))
    return sandbox.evaluate(IMPORTS + code, language="js", cancel=cancel)


@pytest.fixture
def children(monkeypatch):
    """The workers that were started for one piece of long work each."""
    started, start = [], ThrowawayWorker.__init__

    def record(worker, *args, **kwargs):
        start(worker, *args, **kwargs)
        started.append(worker.child)

    monkeypatch.setattr(ThrowawayWorker, "__init__", record)
    return started


@pytest.mark.parametrize(
    ("code", "limit", "error_code"),
    [
        (ENDLESS_PBKDF2, "timeout", "ERR_TIME_LIMIT"),
        (ENDLESS_PBKDF2, "cpu", "ERR_CPU_LIMIT"),
        ("crypto.scrypt('a', 'b', 8, { p: 9999 }, () => {})", "cpu", "ERR_CPU_LIMIT"),
        ("for (;;) crypto.generateKeyPairSync('rsa', { modulusLength: 8192 })", "cpu", "ERR_CPU_LIMIT"),
    ],
)
def test_long_work_ends_with_the_run(children, code, limit, error_code):
    for time in ("500ms", "2s", "8s"):  # until the work has begun within it
        limits = {"cpu": "30s", limit: time}  # left to follow the timeout, cpu would race it
        assert evaluate(code, **limits).error.code == error_code
        if children:
            break
    assert children and until(lambda: not any(psutil.pid_exists(child.pid) for child in children))


def test_cancel_ends_long_work(children, monkeypatch):
    cancel = Cancel()
    monkeypatch.setattr(ThrowawayWorker, "measure", lambda _: cancel.cancel())  # asked while it works
    assert evaluate(ENDLESS_PBKDF2, cancel).error.code == "ERR_CANCELLED"
    assert children and until(lambda: not any(psutil.pid_exists(child.pid) for child in children))


def test_short_work_starts_no_process(children):
    assert evaluate("crypto.scryptSync('a', 'b', 8).length").value == 8
    assert not children


@pytest.mark.parametrize(
    "code",
    [
        "crypto.scryptSync('a', 'b', 8, { N: 2 ** 20, maxmem: 2 ** 31 })",
        "for (const all = []; ; ) all.push(crypto.createCipheriv('aes-128-ecb', 'k'.repeat(16), null))",
    ],
)
def test_host_memory_is_limited(code):
    assert evaluate(code, memory="16MiB").error.code == "ERR_MEMORY_LIMIT"


@pytest.mark.parametrize(
    ("name", "pack"),
    [("inflate", zlib.compress), ("brotliDecompress", lambda data: brotli.compress(data, quality=2))],
)
def test_bomb_meets_the_memory_limit_but_can_be_streamed(name, pack):
    bomb = f"Buffer.from('{base64.b64encode(pack(bytes(48 << 20))).decode()}', 'base64')"
    assert evaluate(f"zlib.{name}Sync({bomb})", memory="32MiB").error.code == "ERR_MEMORY_LIMIT"
    stream = f"zlib.create{name[0].upper()}{name[1:]}().end({bomb})"
    counted = evaluate(f"let n = 0; for await (const part of {stream}) n += part.length; n", memory="32MiB")
    assert counted.value == 48 << 20


@pytest.mark.parametrize(
    ("count", "step"),
    [
        (40_000, "crypto.createHash('md5').update('a')"),
        (40_000, "crypto.createCipheriv('aes-128-ecb', 'k'.repeat(16), null); await null"),
        (3000, "await new Promise((done) => zlib.createGzip().write('a', done))"),
        (3000, "await new Promise((done) => zlib.createGzip().flush(done))"),
        (3000, "await new Promise((done) => zlib.createGunzip().write(Buffer.of(31), done))"),
    ],
)
def test_abandoned_objects_are_released(count, step):
    memory = "256MiB" if "zlib" in step else "64MiB"
    result = evaluate(f"let i = 0; for (; i < {count}; i++) {{ {step} }} i", memory=memory)
    assert result.value == count, result.error


def test_no_two_runs_share_random_values():
    code = "[crypto.randomUUID(), crypto.randomInt(2 ** 47), crypto.randomBytes(9).toString('hex')]"
    assert not set(evaluate(code).value) & set(evaluate(code).value)


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("crypto.createDiffieHellman(512)", "crypto.createDiffieHellman"),
        ("crypto.generatePrimeSync(16)", "crypto.generatePrime"),
        ("crypto.createCipheriv('aes-128-ccm', 'k', 'iv')", "aes-128-ccm"),
        ("new crypto.X509Certificate('x')", "crypto.X509Certificate"),
        ("zlib.zstdCompressSync('x')", "Zstandard"),
    ],
)
def test_what_we_lack_names_itself(code, name):
    error = evaluate(code).error
    assert error.code == "ERR_UNSUPPORTED"
    assert name in error.message


@pytest.mark.parametrize("curve", ["P-256", "Ed25519", None])
def test_a_damaged_key_is_an_ordinary_error(curve):
    run = Computing()
    run.caller = Services(IN_PROCESS, Budget(Limits()))
    der = (
        find_computing_op("keypair.generate")(run, [curve])
        if curve
        else find_computing_op("keypair.generate_rsa")(run, [1024, 3])
    )
    generator = random.Random(1)
    refused = 0
    for _ in range(300):
        damaged = bytearray(der)
        damaged[generator.randrange(len(der))] = generator.randrange(256)
        try:
            find_computing_op("keypair.to_jwk")(
                run, [find_computing_op("keypair.read")(run, [bytes(damaged), False, None])]
            )
        except OpError:
            refused += 1
    assert refused


@pytest.mark.parametrize(("kind", "bits"), [("Gzip", 31), ("Deflate", 15), ("DeflateRaw", -15)])
def test_params_changes_the_level_of_what_follows(kind, bits):
    result = evaluate(f"""
        const stream = zlib.create{kind}({{ level: 9 }}), parts = [];
        stream.on('data', (part) => parts.push(part));
        for (const [letter, level] of [['a', 0], ['b', 9]]) {{
          stream.write(letter.repeat(5000));
          await new Promise((done) => stream.params(level, 0, done));
        }}
        await new Promise((done) => stream.on('end', done).end('c'.repeat(5000)));
        Buffer.concat(parts).toString('base64')""")
    packed = base64.b64decode(result.value)
    assert zlib.decompress(packed, bits) == b"a" * 5000 + b"b" * 5000 + b"c" * 5000
    assert b"b" * 5000 in packed and len(packed) < 5200
