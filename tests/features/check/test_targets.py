"""Paths, programs, members and exports. Wherever it can be, a real run is the judge."""

import pytest

from secure_exec_cli import Policy, Sandbox

DENIED, UNSUPPORTED, MISSING = "ERR_ACCESS_DENIED", "ERR_UNSUPPORTED", "ERR_MISSING_EXPORT"
HEAD = """import fs from "node:fs"; import path from "node:path"; import cp from "node:child_process";
import os from "node:os"; import { promisify } from "node:util"; import { fileURLToPath } from "node:url";
"""


def check(sandbox, source, filename="a.js"):
    return sandbox.check(source, filename=filename, types=False)


def codes(sandbox, source, filename="a.js"):
    return [found.code for found in check(sandbox, source, filename)]


def findings(sandbox, source, filename="a.js"):
    return [found for found in check(sandbox, source, filename) if found.severity != "note"]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def mounted(tmp_path):
    mounts = "mounts = [{host = 'ro', guest = '/ro'}, {host = 'rw', guest = '/rw', write = true}]"
    write(tmp_path, {"ro/a": "", "ro/sub/a": "", "rw/a": "", "outside": "", "empty.wasm": "\0asm\1\0\0\0"})
    write(tmp_path, {"p.toml": f"{mounts}\n[tools.jq]\nwasm = 'empty.wasm'"})
    (tmp_path / "ro/link").symlink_to(tmp_path / "outside")
    return Sandbox(Policy.load(tmp_path / "p.toml").with_overrides(protect=[str(tmp_path / "rw/kept")]))


def assert_agrees(sandbox, source, filename="a.js"):
    """One finding for each target that a run is denied."""
    found = findings(sandbox, source, filename)
    denied = {each.target for each in sandbox.execute(source, filename=filename).access if not each.allowed}
    assert [each.code for each in found] == [DENIED] * len(denied), source
    named = (target[:-6] if "mkdtemp" in source else target for target in denied)  # it ends at random
    assert all(any(target in each.message for each in found) for target in named), source
    return found


@pytest.mark.parametrize(
    "call",
    [
        *(
            f"{name}(%)"
            for name in ["readFile", "stat", "lstat", "statfs", "access", "readdir", "opendir", "readlink"]
        ),
        *(f"{name}(%)" for name in ["realpath", "open", "truncate", "mkdtemp", "rm", "unlink"]),
        *("writeFile(%, '')", "appendFile(%, '')", "chmod(%, 0o644)", "utimes(%, 1, 1)", "mkdir(% + 'x')"),
        *("chown(%, 1000, 1000)", "lchown(%, 1000, 1000)", "lutimes(%, 1, 1)", "rmdir(%)"),
        *("copyFile(%, '/tmp/b')", "copyFile('/ro/a', %)", "cp(%, '/tmp/b')", "cp('/ro/sub/a', %)"),
        *("rename(%, '/rw/b')", "rename('/rw/a', %)", "rm(%, { force: true })"),
        *("open(%, 'r')", "open(%, 'r+')", "open(%, 'a')", "open(%, 1)", "readFile(%, { flag: 'a+' })"),
        *("open(%, fs.constants.O_RDONLY)", "open(%, fs.constants.O_RDWR | fs.constants.O_APPEND)"),
    ],
)
def test_each_function_of_fs_agrees_with_a_run(mounted, tmp_path, call):
    for path in ("/etc/a", "/ro/a", "/rw/a", "/tmp/a"):
        for form in (f"fs.{call.replace('(', 'Sync(', 1)}", f"await fs.promises.{call}"):
            (tmp_path / "rw/a").write_text("")
            assert_agrees(mounted, HEAD + form.replace("%", repr(path)))


@pytest.mark.parametrize("filename", ["a.js", "a.ts"])
@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("import { readFile as r } from 'fs/promises'; await r('/etc/a')", 1),
        ("import * as all from 'fs'; all.default.readFile('/etc/a', () => {})", 1),
        ("const { promises: { stat } } = await import('fs'); await stat('/etc/a')", 1),
        ("import('fs').then(({ statSync }) => statSync('/etc/a'))", 1),
        ("let f; try { f = await import('fs') } catch {} f.statSync('/etc/a')", 1),
        (
            "const f = process.pid ? fs : null; f.statSync('/etc/a', { throwIfNoEntry: false })",
            1,
        ),
        ("await promisify(fs.readFile)('/etc/a')", 1),
        ("fs.readFileSync.call(null, '/etc/a')", 1),
        ("fs.createReadStream('/etc/a')", 1),
        ("fs.createWriteStream('/ro/a')", 1),
        ("fs.createReadStream('/etc/a', { fd: fs.openSync('/ro/a') })", 0),
        ("fs.readFileSync(path.join('/ro', '..', 'etc', 'a'))", 1),
        ("fs.readFileSync(path.resolve('../etc/a'))", 1),
        ("fs.readFileSync('../etc/a')", 1),
        ("fs.readFileSync(path.join(import.meta.dirname, '../a'))", 1),
        ("fs.readFileSync(path.join(path.dirname(fileURLToPath(import.meta.url)), '../a'))", 1),
        ("fs.readFileSync(new URL('../a', import.meta.url))", 1),
        ("fs.readFileSync('file:///etc/a')", 0),
        ("fs.readFileSync(path.join(os.homedir(), '../a'))", 1),
        (
            "fs.writeFileSync(`${os.tmpdir()}/a`, ''); fs.writeFileSync('/dev/null', ''); fs.statSync('/')",
            0,
        ),
        ("process.chdir('/ro/sub'); fs.readFileSync('../a'); fs.readFileSync(path.resolve('../a'))", 0),
        ("process.chdir('/etc')", 1),
        ("fs.readFileSync('/ro/link')", 1),
        ("fs.lstatSync('/ro/link')", 0),
        ("fs.writeFileSync('/rw/kept', '')", 1),
        ("fs.mkdirSync('/ro/sub', { recursive: true }); fs.mkdirSync('/', { recursive: true })", 0),
        ("fs.mkdirSync('/ro/new', { recursive: true })", 1),
        ("fs.symlinkSync('/etc/a', '/tmp/link')", 0),
        ("fs.existsSync('/etc/a')", 0),
        ("fs.existsSync('/etc/a'); fs.readFileSync('/etc/a')", 1),
        ("if (fs.existsSync('/etc')) fs.readFileSync('/etc/a')", 0),
        ("const has = fs.existsSync('/etc/a'); has && fs.readFileSync('/etc/a')", 0),
        ("(() => { if (!fs.existsSync('/etc/a')) return; fs.readFileSync('/etc/a') })()", 0),
        ("(() => { if (!fs.existsSync('/etc/a')) return })(); fs.readFileSync('/etc/a')", 1),
        ("if (fs.existsSync('/etc/a')) 1; else fs.writeFileSync('/etc/a', '')", 1),
        ("if (!fs.existsSync('/out')) fs.mkdirSync('/out')", 1),
        ("if (fs.existsSync('/ro/a')) fs.unlinkSync('/ro/a')", 1),
        ("for (const p of ['/etc/a', '/ro/a']) if (fs.existsSync(p)) fs.readFileSync(p)", 0),
        ("for (const p of ['/ro/a', '/etc/a']) fs.readFileSync(p)", 1),
        ("const load = (name) => fs.readFileSync(`/${name}/a`); load('ro'); load('etc')", 1),
        ("function f(p, w) { if (w) fs.writeFileSync(p, '') } f('/ro/a', false)", 0),
        ("fs.readFileSync = () => ''; fs.readFileSync('/etc/a')", 0),
        ("((fs) => fs.readFileSync('/etc/a'))({ readFileSync() {} })", 0),
        *(
            (f"cp.{name}('curl')", 1)
            for name in ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync"]
        ),
        ("await promisify(cp.exec)(\"'cu'rl -s\")", 1),
        ("cp.execSync(`curl ${process.pid}`)", 1),
        ("cp.execSync(`j${'q'} . ${process.pid}`)", 0),
        ("cp.execSync(`j${['q'][0]} .`)", 0),
        ("cp.spawnSync('jq .')", 1),
        ("cp.spawnSync('jq .', { shell: true }); cp.spawnSync('jq -r', ['.'], { shell: true })", 0),
        ("cp.spawnSync('/usr/bin/jq', ['.'])", 1),
        ("cp.spawnSync(process.execPath)", 1),
        ("/a/.exec('curl')", 0),
    ],
)
def test_paths_and_programs_agree_with_a_run(mounted, source, count, filename):
    assert len(assert_agrees(mounted, HEAD + source, filename)) == count


def test_a_denial_has_the_words_of_a_run(mounted):
    for source in ("fs.writeFileSync('/ro/a', '')", "cp.execFileSync('curl')", "cp.execSync('jq . | jq .')"):
        error = mounted.execute(HEAD + source, filename="a.js").error
        assert [(each.code, each.message) for each in check(mounted, HEAD + source)] == [
            (error.code, error.message)
        ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "fs.readFileSync(a); fs.readFileSync(`/etc/${a}`); fs.openSync('/ro/a', a)",
            ["NOTE_COMPUTED_PATH"] * 3,
        ),
        ("fs.readFileSync(0); fs.readFileSync(process.stdin.fd); fs.openSync('/rw/a', a)", []),
        ("fs.openSync('/etc/a', a)", [DENIED]),
        ("cp.spawn(a); cp.exec(`jq${a}`); cp.spawn('jq .', a)", ["NOTE_COMPUTED_PROGRAM"] * 3),
        ("cp.exec(`jq . > ${a}`); cp.spawn('jq', ['*'], { shell: true })", [UNSUPPORTED] * 2),
        ("fs.readFileSync('in.csv'); fs.writeFileSync('out.csv', '')", ["NOTE_IN_MEMORY"] * 2),
        ("fs.writeFileSync('a', ''); fs.readFileSync('./a'); fs.writeFileSync('/tmp/a', '')", []),
        ("fs.cpSync('/ro', 'in'); fs.readFileSync('in/a'); fs.readFileSync(import.meta.filename)", []),
        ("if (fs.existsSync('.env')) fs.readFileSync('.env')", []),
        ("fs.readFileSync(''); fs.readFileSync('\\0'); fs.readFileSync('\\ud800'); fs.readFileSync()", []),
    ],
)
def test_what_only_a_run_can_tell_is_a_note(mounted, source, expected):
    assert codes(mounted, HEAD + source) == expected


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("import net from 'net'; net.createServer()", 1),
        ("import { isIP } from 'net'; isIP('::1')", 0),
        ("import vm from 'node:vm'; vm.runInNewContext('1')", 1),
        ("import { Worker as W, isMainThread } from 'worker_threads'; if (isMainThread) new W('a')", 1),
        ("import { isMainThread } from 'worker_threads'; isMainThread", 0),
        ("require('child_process').fork('a')", 1),
        ("const { lookup } = require('dns').promises; lookup('a.test')", 1),
        ("require('fs').promises.watch('.')", 1),
        ("require('module').register('a')", 1),
        ("require('crypto').generatePrimeSync(8)", 1),
        ("require('zlib').zstdCompressSync('a')", 1),
        ("require('http').createServer().listen(0)", 1),
        ("process.binding('fs')", 1),
        ("new WebSocket('ws://a.test')", 1),
        ("new globalThis.BroadcastChannel('a')", 1),
        ("new WebAssembly.Memory({})", 1),
        ("if (typeof WebAssembly === 'object') new WebAssembly.Memory({})", 0),
        ("if (typeof WebSocket !== 'undefined') new WebSocket('ws://a.test')", 1),
        ("globalThis.WebSocket = class {}; new WebSocket()", 0),
        ("class A extends require('net').Socket {} process.env.A?.trim(); process.stdout.write('')", 0),
    ],
)
def test_unsupported_members_agree_with_a_run(source, count):
    error = Sandbox().execute(source, filename="a.js").error
    found = [(each.code, each.message) for each in check(Sandbox(), source)]
    assert found == ([(error.code, error.message)] if error else []) and len(found) == count


def test_each_function_that_is_called_unsupported_is_so():
    """And the other way round, for those that say so when they are called with nothing."""
    modules = [
        "crypto",
        "zlib",
        "net",
        "tls",
        "vm",
        "v8",
        "dns",
        "tty",
        "module",
        "worker_threads",
        "perf_hooks",
        "os",
        "util",
    ]
    listing = (
        f"{modules}.flatMap((id) => Object.keys(require(id)).map((key) => `require('${{id}}').${{key}}`))"
    )
    calls = [f"new ({each})()" for each in Sandbox().evaluate(listing).value]
    trials = ", ".join(f"() => {call}" for call in calls)
    thrown = Sandbox().evaluate(
        f"[{trials}].map((f) => {{ try {{ f(); return null }} catch (error) {{ return error.code ?? '' }} }})"
    )
    flagged = set()
    for start in range(0, len(calls), 150):
        flagged |= {
            start + each.line - 1 for each in findings(Sandbox(), "\n".join(calls[start : start + 150]))
        }
    assert len(flagged) > 100
    assert [calls[n] for n in flagged if thrown.value[n] is None] == []
    assert [call for n, call in enumerate(calls) if thrown.value[n] == UNSUPPORTED and n not in flagged] == []


FILES = {
    "esm.js": "import './absent.js'; throw 1; export const a = 1; export { a as 'b c' }",
    "plain.js": "export const a = 1, b = 2; export default 3",
    "other.js": "export const a = 4; export { b } from './plain.js'",
    "star.js": "export * from './plain.js'; export * from 'node:path'; export * as all from './other.js'",
    "clash.js": "export * from './plain.js'; export * from './other.js'",
    "cycle.js": "export * from './cycle.js'; export * from './main.js'; export { a as z } from './plain.js'",
    "common.cjs": "exports.a = 1; Object.assign(exports, { b: 2 })",
    "again.cjs": "module.exports = require('./common.cjs')",
    "typed.ts": "export type T = 1; export interface I {} export enum E { A }",
    "data.json": '{"a": 1}',
    "broken.js": "export const a = (",
    "hole.js": "export * from './absent.js'",
    "node_modules/p/package.json": '{"exports": {"import": "./m.mjs", "require": "./c.js"}}',
    "node_modules/p/m.mjs": "export * from './inner.mjs'",
    "node_modules/p/inner.mjs": "export function a() {}",
}


@pytest.fixture
def project(tmp_path):
    write(tmp_path, FILES)
    return Sandbox(Policy().with_overrides(modules=[str(tmp_path)]))


@pytest.mark.parametrize(
    ("specifier", "present", "absent"),
    [
        ("node:fs", "readFile promises default", "readFiles exist toString"),
        ("process", "stdin env", "nothing"),
        ("./plain.js", "a default", "c"),
        ("./star.js", "a join all", "default c"),
        ("./clash.js", "b", "a c"),
        ("./cycle.js", "z own", "a"),
        ("./common.cjs", "a default", "b"),
        ("./again.cjs", "a", "b"),
        ("./typed.ts", "E", "T default"),
        ("./data.json", "default", "a"),
        ("p", "a", "b default"),
    ],
)
def test_named_imports_agree_with_a_run(project, tmp_path, specifier, present, absent):
    main = tmp_path / "main.js"
    for name in f"{present} {absent}".split():
        for form in ("import { % as x } from", "export { % as x } from"):
            main.write_text(f"{form.replace('%', name)} '{specifier}'; export const own = 1")
            is_absent = name in absent.split()
            assert (project.execute(main).error is not None) == is_absent, name
            assert codes(project, main, None) == [MISSING] * is_absent, name


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("main.js", "import { a, 'b c' as b } from './esm.js'", []),
        ("main.js", "import x, { a, c, d } from './other.js'", [MISSING] * 3),
        ("main.js", "import * as all from './plain.js'; const { c } = await import('./plain.js')", []),
        (
            "main.js",
            "import { a } from './broken.js'; import { b } from './hole.js'",
            ["ERR_BROKEN_IMPORT"] * 2,
        ),
        ("main.ts", "import { T, type I, E } from './typed'; const a: T & I = E.A", []),
        ("main.ts", "import { Stats, PathLike } from 'fs'; let a: PathLike; Stats", []),
        ("main.ts", "export { T } from './typed'; export type { I } from './typed'", [MISSING]),
        ("main.ts", "import { T } from './typed'; console.log(T)", [MISSING]),
        ("a.test.js", "import { c } from './plain.js'; import { d } from 'fs'", [MISSING]),
        ("a.test.js", "import { c } from './plain.js'; import 'node:test'", [MISSING]),
    ],
)
def test_only_what_is_linked_must_exist(project, tmp_path, name, source, expected):
    write(tmp_path, {name: source})
    assert codes(project, tmp_path / name, None) == expected


@pytest.mark.parametrize("filename", ["a.js", "a.ts"])
@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("try { require('a'); require('node:dgram'); require('node:nope') } catch {}", 0),
        ("try { if (a) { await import('a') } } catch {} import('a').then(f).catch(f)", 0),
        ("try { try { f() } catch { require('a') } finally { require('b') } } catch {}", 0),
        ("import('a').then(f, g); import('b').then(f)", 1),
        ("try { require('a') } finally {}", 1),
        ("try { f() } catch { require('a') } finally { require('b') }", 2),
        ("try { import('a') } catch {}", 1),
        ("try { f = () => require('a') } catch {} require('b')", 2),
        ("try { require('net').connect(); fetch('https://a.test') } catch {}", 2),
    ],
)
def test_an_import_whose_failure_is_caught_is_no_finding(source, count, filename):
    assert len(check(Sandbox(), source, filename)) == count
