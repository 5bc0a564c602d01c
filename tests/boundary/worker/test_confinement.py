"""A process that has confined itself reaches nothing of the user's, and can still do a worker's job."""

import ast
import errno
import importlib.util
import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from support import escapes
from support.lacking import lacking
from support.wasi import build_tool

from builder import confine, zig
from secure_exec_cli.boundary.esbuild_protocol import decode, encode
from secure_exec_cli.isolation.esbuild import ESBUILD_VERSION
from secure_exec_cli.system.assets import asset_path
from secure_exec_cli.worker.confinement import has_landlock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has seccomp and Landlock")
needs_landlock = pytest.mark.skipif(not has_landlock(), reason="This kernel has no Landlock")

NOBODY = 65534
LAYERS = ["seccomp", "landlock"] if has_landlock() else ["seccomp"]
NAMES = ("secure_exec_cli", "wasmtime", "brotli", "_brotli", "ada_url", "cryptography", "_cffi_backend")
SPECS = [importlib.util.find_spec(name) for name in NAMES]
PACKAGES = [(spec.submodule_search_locations or [spec.origin])[0] for spec in SPECS]

START = f"""
import os, sys
from importlib.machinery import PathFinder
sys.path += {sorted({os.path.dirname(package) for package in PACKAGES})!r}
PathFinder.find_spec("absent")  # lists those folders while it can
from secure_exec_cli.worker.confinement import confine, has_landlock
PACKAGES = {PACKAGES!r}
"""


def python(code, *, before=(), **options):
    command = [*before, sys.executable, "-I", "-S", "-c", START + code]
    return subprocess.run(
        command, input="", capture_output=True, text=True, timeout=60, **{"env": {}, **options}
    )


def printed_by(code, **options):
    done = python(code, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return ast.literal_eval(done.stdout)


@pytest.fixture
def targets():
    """Not in `tmp_path`, which another user cannot enter."""
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as server:
        (canary := Path(folder, "canary.js")).write_text("export default 'tweet'")
        canary.chmod(0o666)
        canary.parent.chmod(0o777)
        yield escapes.Targets(str(canary), server.getsockname()[1])


def probe(targets, confining, *, is_nobody=False, **options):
    """The layers, and the probes that worked, in the child of a process that is there to be aimed at."""
    code = f"""{escapes.PRELUDE}
if {is_nobody}:
    has_landlock()  # loads the library, which that user may be unable to read
    os.chown({targets.canary!r}, {NOBODY}, {NOBODY})
    os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
    ctypes.CDLL(None).prctl(4, ctypes.c_long(1))  # PR_SET_DUMPABLE, as if that user had started it
if os.fork():
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
layers = {confining}
{escapes.run_probes(targets)}
print((layers, worked))
"""
    return printed_by(code, **options)


USERS = [
    pytest.param(False, id="this user"),
    pytest.param(
        True, id="nobody", marks=pytest.mark.skipif(os.getuid() != 0, reason="It is not root already")
    ),
]


@pytest.mark.parametrize("is_nobody", USERS)
def test_the_probes_work_in_a_free_process(targets, is_nobody):
    _, worked = probe(targets, "None", is_nobody=is_nobody)
    assert set(escapes.PROBES) - set(worked) <= {"trace its parent"}  # Yama may refuse that to anyone


@pytest.mark.parametrize("is_nobody", USERS)
@pytest.mark.parametrize("packages", ["PACKAGES", "None"])
@pytest.mark.parametrize("absent", [(), ("landlock",)], ids=["both layers", "no Landlock"])
def test_no_probe_works_in_a_confined_one(targets, is_nobody, packages, absent):
    layers, worked = probe(targets, f"confine({packages})", is_nobody=is_nobody, before=lacking(*absent))
    assert (layers, worked) == ([layer for layer in LAYERS if layer not in absent], [])
    assert Path(targets.canary).read_text() == "export default 'tweet'"


@needs_landlock
def test_landlock_holds_alone(targets):
    layers, worked = probe(targets, "confine(PACKAGES)", before=lacking("seccomp"))
    is_recent = tuple(map(int, os.uname().release.split(".")[:2])) >= (6, 12)
    assert layers == ["landlock"]
    assert set(worked).isdisjoint(escapes.FILES | escapes.OTHERS if is_recent else ["read a file"])


@pytest.mark.parametrize("error", [errno.ENOSYS, errno.EOPNOTSUPP, errno.EPERM])
def test_a_layer_that_is_lacking_is_not_reported(error):
    before = lacking("seccomp", "landlock", error=error)
    assert printed_by("print((has_landlock(), confine(PACKAGES)))", before=before) == (False, [])


@needs_landlock
def test_any_other_failure_is_an_error():
    assert "File name too long" in python("confine(['/' + 'x' * 5000])").stderr


@pytest.mark.parametrize(("packages", "absent"), [("None", ()), ("PACKAGES", ("landlock",))])
def test_with_nothing_to_import_no_path_can_be_looked_at(targets, packages, absent):
    code = f"confine({packages}); print([os.path.exists(path) for path in ({targets.canary!r}, os.__file__)])"
    assert printed_by(code, before=lacking(*absent)) == [False, False]


def test_privileges_and_limits():
    code = """
import resource
status = open("/proc/self/status")
confine(None)
fields = dict(line.split(":") for line in status if line.startswith(("Cap", "NoNewPrivs")))
kinds = resource.RLIMIT_CORE, resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE
print((int(fields["NoNewPrivs"]), int(fields["CapPrm"], 16), [resource.getrlimit(kind)[1] for kind in kinds]))
"""
    no_new_privileges, capabilities, (core, file_size, descriptors) = printed_by(code)
    assert (no_new_privileges, capabilities & ~0b110, core, file_size) == (1, 0, 0, 0)
    assert 1000 < descriptors <= 1280


GETPID = {
    "x32": "b827000040 0f05 c3",  # mov $0x40000027, %eax; syscall; ret
    "i386": "b814000000 cd80 c3",  # mov $20, %eax; int $0x80; ret
}


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="These are parts of x86-64")
@pytest.mark.parametrize("architecture", GETPID)
def test_a_call_of_another_architecture_kills(architecture):
    prepare = f"""
import ctypes, mmap
(page := mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, prot=7)).write(bytes.fromhex({GETPID[architecture]!r}))
getpid = ctypes.CFUNCTYPE(None)(ctypes.addressof(ctypes.c_char.from_buffer(page)))
"""
    if python(prepare + "getpid()").returncode:
        pytest.skip("This kernel has no such calls")
    assert python(prepare + "confine(None); getpid()").returncode == -signal.SIGSYS


def test_a_socket_that_it_was_handed_can_pass_no_descriptor_and_name_no_address(targets):
    code = f"""
import socket
ours, theirs = socket.socketpair(type=socket.SOCK_DGRAM)
theirs.bind(address := {targets.canary + ".socket"!r})
def works(send, *arguments):
    try:
        return bool(send(*arguments))
    except PermissionError:
        return False
sends = [(ours.send, b"."), (ours.sendto, b".", address), (socket.send_fds, ours, [b"."], [0])]
before = [works(*send) for send in sends]
confine(None)
print((before, [works(*send) for send in sends]))
"""
    assert printed_by(code) == ([True, True, True], [True, False, False])


@needs_landlock
def test_only_libraries_are_readable_in_a_folder_that_also_holds_other_things(tmp_path):
    for name in ("libmine.so.1", "notes.txt", "libs.so.d/key"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    code = """
import glob
standard = os.path.dirname(os.__file__)
paths = [*glob.glob(os.getcwd() + "/**", recursive=True), *glob.glob(standard + "/site-packages/*")]
paths += ["/etc/passwd", "/proc/self/environ", standard + "/site-packages", os.path.dirname(PACKAGES[1])]
confine([])
def opens(path):
    try:
        return os.close(os.open(path, os.O_RDONLY)) is None
    except OSError:
        return False
print(list(filter(opens, paths)))
"""
    environment = {"LD_LIBRARY_PATH": f"{tmp_path}::.:/etc:/"}
    assert printed_by(code, env=environment, cwd=tmp_path) == [str(tmp_path / "libmine.so.1")]


@needs_landlock
def test_what_a_worker_imports_later_works():
    code = """
confine(PACKAGES)
import ada_url, brotli, hashlib, hmac, json, unicodedata, zlib
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
hashlib.scrypt(b"a", salt=b"b", n=16, r=1, p=1), hashlib.pbkdf2_hmac("sha1", b"a", b"b", 2)
hmac.digest(b"", b"", "md5")
rsa.generate_private_key(65537, 1024), AESGCM(bytes(16)).encrypt(bytes(12), b"a", None)
key = ec.generate_private_key(ec.SECP256R1())
x509.CertificateSigningRequestBuilder().subject_name(x509.Name([])).sign(key, hashes.SHA256())
text = brotli.decompress(brotli.compress(zlib.decompress(zlib.compress("\\u65e5".encode("shift_jis")))))
print(json.dumps([unicodedata.name(text.decode("shift_jis")), ada_url.URL("HTTP://A/b/..").href]))
"""
    assert printed_by(code) == ["CJK UNIFIED IDEOGRAPH-65E5", "http://a/"]


@needs_landlock
def test_the_standard_library_can_be_imported_after_its_folder_has_changed():
    code = """
confine([])
sys.path_importer_cache[os.path.dirname(os.__file__)].invalidate_caches()  # as a new time on it does
import colorsys
print(repr(colorsys.__name__))
"""
    assert printed_by(code) == "colorsys"


def test_a_worker_finds_python_where_its_caller_did(cli, tmp_path):
    (home := tmp_path / "home").symlink_to(sys.base_prefix)
    command = cli.start(
        "eval", "console.log(1); for (;;);", "--isolation", "process", env={"PYTHONHOME": str(home)}
    )
    assert command.stdout.readline() == b"1\n"
    homes = {child.environ().get("PYTHONHOME") for child in psutil.Process(command.pid).children()}
    assert homes == {str(home), None}  # esbuild has no use for it


def test_an_installation_that_the_caller_knows_by_a_relative_path_works(tmp_path):
    """As after `pip install --target vendor`."""
    (tmp_path / "vendor").mkdir()
    for package in (*PACKAGES, importlib.util.find_spec("typing_extensions").origin):
        (tmp_path / "vendor" / os.path.basename(package)).symlink_to(package)
    code = """
import sys
sys.path.append("vendor")
from secure_exec_cli import Sandbox
result = Sandbox(isolation="process").evaluate("new URL('http://a/b/..').href")
print(result.value or result.error)
"""
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "http://a/\n", done.stderr


@needs_landlock
def test_a_library_in_a_folder_of_its_own_is_found(tmp_path):
    """As under Nix, where only a module's own run path says where its libraries are."""
    store, modules = tmp_path / "store", tmp_path / "lib-dynload"

    def build(path, source, *flags):
        path.parent.mkdir()
        path.with_suffix(".c").write_text(source)
        target = f"{os.uname().machine}-linux-gnu"
        zig.cc("-O1", "-shared", "-nostdlib", path.with_suffix(".c"), *flags, "-o", path, target=target)

    build(store / "libfar.so", "int far(void) { return 42; }")
    linking = f"-L{store}", "-lfar", f"-Wl,-rpath,{store}"
    build(module := modules / "zlib.so", "int far(void); int near(void) { return far(); }", *linking)
    code = f"""
import ctypes
sys.path.append({str(modules)!r})
confine([])
print(ctypes.CDLL({str(module)!r}).near())
"""
    assert printed_by(code) == 42


def test_threads_clocks_and_descriptors_work():
    code = """
import fcntl, select, socket, threading, time
(control, theirs), (line, far_end) = socket.socketpair(), socket.socketpair()
socket.send_fds(theirs, [b"."], [far_end.fileno()])
pagemap = os.open("/proc/self/pagemap", os.O_RDONLY)
confine(None)
def serve():
    [received] = socket.recv_fds(control, 1, 1)[1]
    fcntl.fcntl(received, fcntl.F_SETFL, os.O_NONBLOCK)
    time.sleep(0.001), time.thread_time(), time.process_time(), os.uname()
    os.writev(received, [os.urandom(2), os.pread(pagemap, 8, 0)])
    os.close(received)
threading.stack_size(80 << 20)
(thread := threading.Thread(target=serve)).start()
(waiting := select.poll()).register(line, select.POLLIN)
thread.join()
assert waiting.poll(0)
print(os.readv(line.fileno(), [bytearray(99)]))
"""
    assert printed_by(code) == 10


@pytest.mark.parametrize("packages", [pytest.param("PACKAGES", marks=needs_landlock), "None"])
def test_wasmtime_compiles_a_tool_and_catches_its_trap(packages):
    tool = build_tool("int main(void) { return *(volatile int *)0x7ffffff0; }")
    code = f"""
import threading, types
from secure_exec_cli.vm.image import load_image
from secure_exec_cli.vm.wasi.instance import WasiInstance
from secure_exec_cli.vm.wasi.module import WasiModule, compile_module
with open({str(tool)!r}, "rb") as file:
    wasm = file.read()
{packages} or load_image("runtime")
confine({packages})
load_image("runtime")
def run():
    host = types.SimpleNamespace(check_growth=lambda size: None, on_interrupt=lambda: None)
    try:
        WasiInstance(WasiModule(compile_module(wasm))).start(host)
    except Exception as error:
        print(repr(str(error)))
threading.stack_size(80 << 20)
threading.Thread(target=run).start()
"""
    assert "out of bounds" in printed_by(code)


@needs_landlock
def test_a_vm_runs_and_its_stack_overflows():
    code = """
from secure_exec_cli import Sandbox
sandbox = Sandbox()
confine([*PACKAGES, *sys.path])
snippet = "const f = () => f() + 1; try { f() } catch (error) { error.name }"
print(repr(sandbox.evaluate(snippet, language="js").value))
"""
    assert printed_by(code) == "RangeError"


def ask_esbuild(request, launcher):
    command = [*launcher, asset_path("esbuild"), f"--service={ESBUILD_VERSION}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={}) as esbuild:
        packet = bytes(4) + encode(request)  # after its id
        esbuild.stdin.write(len(packet).to_bytes(4, "little") + packet)
        esbuild.stdin.flush()
        _version, body = (
            esbuild.stdout.read(int.from_bytes(esbuild.stdout.read(4), "little")) for _ in range(2)
        )
    assert esbuild.returncode == 0
    return decode(body[4:])


LAUNCHERS = {
    "both layers": [asset_path("confined")],
    "no Landlock": [*lacking("landlock"), asset_path("confined")],
    "no seccomp": [*lacking("seccomp"), asset_path("confined")],
}


@pytest.mark.parametrize(
    ("launcher", "lines"), [("both layers", 30_000), ("no Landlock", 1), ("no seccomp", 1)]
)
def test_confined_esbuild_transforms(launcher, lines):
    request = {
        "command": "transform",
        "flags": ["--loader=ts"],
        "inputFS": False,
        "input": b"f(1 as 1);" * lines,
    }
    assert ask_esbuild(request, LAUNCHERS[launcher])["code"] == "f(1);\n" * lines


@pytest.mark.parametrize(
    "launcher", ["both layers", "no Landlock", pytest.param("no seccomp", marks=needs_landlock)]
)
def test_confined_esbuild_reads_no_file(targets, launcher):
    request = {
        "command": "build",
        "key": 0,
        "flags": ["--log-level=silent"],
        "entries": [["", targets.canary]],
        "write": False,
        "context": False,
        "absWorkingDir": "/",
        "nodePaths": [],
    }
    assert "tweet" in repr(ask_esbuild(request, []))
    refused = ask_esbuild(request, LAUNCHERS[launcher])
    assert refused["errors"] and "tweet" not in repr(refused)


def test_a_launched_program_cannot_exec(tmp_path):
    (tmp_path / "again.c").write_text("""
        #include "confine.h"
        void _start(void) { SYSCALL(exit_group, -SYSCALL(execve, "absent", NULL, NULL)); }
    """)
    machine = os.uname().machine
    flags = (
        "-std=gnu23",
        "-O1",
        "-static",
        "-nostdlib",
        f"-I{confine.SOURCES}",
        *confine.header_flags(machine),
    )
    zig.cc(*flags, tmp_path / "again.c", "-o", tmp_path / "again", target=f"{machine}-linux-none")
    assert subprocess.run(["./again"], cwd=tmp_path).returncode == errno.ENOENT
    assert subprocess.run([asset_path("confined"), "./again"], cwd=tmp_path).returncode == errno.EPERM


def test_the_launcher_says_why_it_failed(tmp_path):
    done = subprocess.run([asset_path("confined"), tmp_path / "absent"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (126, "could not start the program (errno 2)\n")


@pytest.mark.parametrize(("machine", "elf_machine"), [("x86_64", 62), ("aarch64", 183)])
def test_it_compiles_for_each_architecture(machine, elf_machine):
    assert [file.read_bytes()[18] for file in confine.compile_confinement(machine)] == [elf_machine] * 2
