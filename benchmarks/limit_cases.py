"""The snippets of `limits.py`. Only a limit ends them."""

# ruff: noqa: E501 - a snippet reads best on one line

PRELUDE = """
import cp from "node:child_process"; import crypto from "node:crypto"; import fs from "node:fs";
import url from "node:url"; import zlib from "node:zlib";
const MB = 1 << 20, text = (size) => "x".repeat(size), ignore = () => {}, kept = [];
const forever = (step) => { for (let i = 0; ; i++) try { step(i) } catch (error) { check(error) } };
const foreverAsync = async (step) => { for (let i = 0; ; i++) try { await step(i) } catch (error) { check(error) } };
// A refusal is part of a flood, but a mistake in the snippet must not pass for one.
const check = (error) => { if (!error.code && !error.cause || error.code === "ERR_UNSUPPORTED") throw error };
"""

# A WASI command that spins, or with any argument writes without end.
TOOL = """(module
  (import "wasi_snapshot_preview1" "args_sizes_get" (func $sizes (param i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 2)
  (func (export "_start")
    (drop (call $sizes (i32.const 16) (i32.const 20)))
    (i32.store (i32.const 4) (i32.const 65536))
    (loop $again
      (if (i32.gt_u (i32.load (i32.const 16)) (i32.const 1))
        (then (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))))
      (br $again))))"""

SLOW = {
    "busy loop": "for (;;) {}",
    "regex": "/(a+)+$/.test('a'.repeat(99) + 'b')",
    "timer": "await new Promise((resolve) => setTimeout(resolve, 1e6))",
    "microtasks": "for (;;) await 0",
    "BigInt": "forever(() => (7n ** 300000n).toString())",
    "typed-array fill": "const a = new Uint8Array(240 * MB); forever((i) => a.fill(i))",
    "typed-array copy": "const a = new Uint8Array(120 * MB); forever(() => a.slice())",
    "typed-array sort": "const a = new Uint32Array(crypto.randomBytes(8 * MB).buffer); forever(() => a.toSorted())",
    "string repeat": "forever(() => text(200 * MB))",
    "JSON": "const s = `[${'{\"a\":1},'.repeat(4e5)}1]`; forever(() => JSON.stringify(JSON.parse(s)))",
    "hashing": "const a = Buffer.alloc(200 * MB); forever(() => crypto.hash('sha3-512', a))",
    "pbkdf2, long": "crypto.pbkdf2Sync('a', 'b', 2e9, 64, 'sha512')",
    "pbkdf2, short": "forever(() => crypto.pbkdf2Sync('a', 'b', 1e5, 64, 'sha512'))",
    "scrypt": "forever(() => crypto.scryptSync('a', 'b', 64))",
    "RSA keys": "forever(() => crypto.generateKeyPairSync('rsa', { modulusLength: 4096 }))",
    "inflating": "const z = zlib.gzipSync(Buffer.alloc(4 * MB)); forever(() => zlib.gunzipSync(z))",
    "brotli": "const a = crypto.randomBytes(MB).toString('hex'); forever(() => zlib.brotliCompressSync(a))",
    "URL": "const s = 'http://' + 'é.'.repeat(6e5); forever(() => URL.canParse(s))",
    "file writes": "const a = Buffer.alloc(60 * MB); forever(() => fs.writeFileSync('f', a))",
    "mount writes": "const a = Buffer.alloc(60 * MB); forever(() => fs.writeFileSync('/data/f', a))",
    "output": "const s = 'é'.repeat(20 * MB); forever(() => process.stdout.write(s))",
    "transpiling": "{ const a: number[] = [1, 2].map((n) => n + 1) }\n" * 150_000,
    "a large value": "export default Array(600).fill(Array(1e4).fill(1.5))",
    "a value's getter": "export default { get a() { for (;;) {} } }",
    "host function": "await host.hang()",
    "host function input": "const items = Array(1e6).fill(1); await foreverAsync(() => host.count({ items }))",
    "request": "await fetch(inputs.server + '/open/hang')",
    "tool": "cp.spawnSync('tool')",
}

FLOODS = {
    "the VM's heap": "forever(() => kept.push(new Uint8Array(MB).fill(1)))",
    "clock, loop: timers": "await foreverAsync(() => new Promise((resolve) => setTimeout(resolve)))",
    "stdio: large writes": "forever(() => console.log(text(MB)))",
    "stdio: small writes": "forever((i) => fs.writeSync(1 + (i & 1), 'x'))",
    "stdio: endless stdin": "for await (const chunk of process.stdin);",
    "stdio: all of stdin": "fs.readFileSync(0)",
    "process: variables": "forever((i) => process.env[i + text(5000)])",
    "process: value": "export default Array(1000).fill(Array(1000).fill({}))",
    "process: error": "throw new Error(text(6 * MB))",
    "program: stacks": "forever((i) => new Error(i).stack)",
    "fs: content": "forever((i) => fs.writeFileSync('f' + i, text(MB)))",
    "fs: empty files": "forever((i) => fs.writeFileSync(i + text(200), ''))",
    "fs: folders": "forever((i) => fs.mkdirSync(i + text(200)))",
    "fs: links": "forever((i) => fs.symlinkSync(text(4000), 'f' + i))",
    "fs: copies": "fs.writeFileSync('f', text(MB)); forever((i) => fs.copyFileSync('f', 'f' + i))",
    "fs: holes": "forever((i) => fs.ftruncateSync(fs.openSync('f' + i, 'w'), 2 ** 31))",
    "fs: descriptors": "fs.writeFileSync('/data/f', ''); forever(() => fs.openSync('/data/f'))",
    "fs: denials": "forever((i) => fs.readFileSync(`/closed/${i}/${text(200)}`))",
    "module: imports": "await foreverAsync((i) => import(`./library.mjs?${i}`))",
    "module: misses": "await foreverAsync((i) => import(`./${i}${text(200)}.js`))",
    "crypto: hashes": "forever(() => kept.push(crypto.createHash('sha512').update(text(70_000))))",
    "crypto: ciphers": "const k = Buffer.alloc(16); forever(() => kept.push(crypto.createCipheriv('aes-128-gcm', k, k)))",
    "crypto: one cipher": "const k = Buffer.alloc(16), c = crypto.createCipheriv('aes-128-gcm', k, k);"
    "forever(() => c.setAAD(Buffer.alloc(MB)))",
    "crypto: scrypt": "forever((i) => crypto.scryptSync('a', 'b', 64, { N: 1 << (14 + i), maxmem: 2 ** 40 }))",
    "keypair: keys": "forever(() => crypto.sign(null, Buffer.alloc(9), crypto.generateKeyPairSync('ed25519').privateKey))",
    "zlib: streams": "await foreverAsync(() => new Promise((done) => kept[kept.push(zlib.createGzip()) - 1].write('x', done)))",
    "zlib: bomb": "const z = zlib.gzipSync(Buffer.alloc(MB)); zlib.gunzipSync(Buffer.concat(Array(2000).fill(z)))",
    "zlib: brotli": "await foreverAsync(() => new Promise((done) =>"
    "kept[kept.push(zlib.createBrotliCompress()) - 1].write(text(60_000), done)))",
    "url: parsing": "forever((i) => { new URL(`http://é${i}.test/${text(MB)}`).hash = i; url.domainToUnicode(text(999)) })",
    "text: decoding": "const a = Buffer.alloc(MB, 0xa4); forever(() => new TextDecoder('euc-jp').decode(a))",
    "intl: locales": "forever((i) => Intl.NumberFormat.supportedLocalesOf(`de-x-${i}`))",
    "function: answers": "await foreverAsync(() => Promise.all(Array.from({ length: 99 }, () => host.large().then(ignore))))",
    "function: stuck calls": "forever(() => host.hang({ text: text(10_000) }))",
    "function: errors": "await foreverAsync(() => host.crash({ text: text(MB) }).catch(ignore))",
    "net: unread bodies": "await foreverAsync(async () => kept.push(await fetch(inputs.server + '/open/endless')))",
    "net: endless body": "for await (const chunk of (await fetch(inputs.server + '/open/endless')).body);",
    "net: uploads": "const body = Buffer.alloc(4 * MB); await foreverAsync(() => {"
    "fetch(inputs.server + '/open/hang', { method: 'POST', body }).catch(ignore);"
    "return new Promise((resolve) => setTimeout(resolve)) })",
    "net: denials": "await foreverAsync((i) => fetch(`${inputs.server}/closed/${i}${text(5000)}`))",
    "tool: unread output": "await foreverAsync(() => { cp.spawn('tool', ['write']).on('error', ignore);"
    "return new Promise((resolve) => setTimeout(resolve, 5)) })",
    "tool: unread input": "const { stdin } = cp.spawn('tool'); forever(() => stdin.write(Buffer.alloc(MB)))",
    "transpiler": "let a: any = " + "[" * 1_000_000 + "]" * 1_000_000,
}

END_IN_AN_ERROR = {"process: error"}

# What the host holds, for `N` = 1 and `N` = 10. Each snippet ends by itself.
_MODULE = "fs.writeFileSync('/tmp/m.%s', %s); for (let i = 0; i < %s; i++) await import('/tmp/m.%s?' + i)"
_STREAMS = "for (let i = 0; i < %s; i++) await new Promise((done) => kept[kept.push(%s) - 1].on('data', ignore).write(%s, done))"
_NOISE = "const noise = Buffer.from(crypto.randomBytes(MB / 4).toString('hex'));"
_ANSWERS = "const calls = Array.from({ length: 16 }, () => host.%s.then(ignore)); for (const end = Date.now() + 900; Date.now() < end; ); await Promise.all(calls)"

HELD = {
    "module: short lines": _MODULE
    % ("mjs", "'//é' + '\\n;'.repeat(7e4 * N) + 'new Error().stack'", 14, "mjs"),
    "module: astral text": _MODULE % ("mjs", "'//😀' + text(2e5 * N)", 14, "mjs"),
    "module: invalid UTF-8": _MODULE % ("mjs", "Buffer.alloc(1e5 * N, 255).fill('/', 0, 2)", 14, "mjs"),
    "module: source maps": _MODULE
    % ("mts", "'//😀\\n' + '0 as any;\\n'.repeat(1e4 * N) + 'new Error().stack'", 14, "mts"),
    "module: many": _MODULE % ("mjs", "''", "2000 * N", "mjs"),
    "module: JSON": "fs.writeFileSync('/tmp/m.json', `\"😀${text(6e5 * N)}\"`); await import('/tmp/m.json', { with: { type: 'json' } })",
    "transpiler: its cache": "for (let i = 0; i < 10 * N; i++) { fs.writeFileSync('/tmp/m.mts', `//😀${i}\\n` + 'f?.(1);\\n'.repeat(3000) + 'var f'); await import('/tmp/m.mts?' + i) }",
    "transpiler: its child": _MODULE % ("mts", "'[[], {}] as any;\\n'.repeat(1e4 * N)", 1, "mts"),
    "crypto: hashes": "for (let i = 0; i < 1000 * N; i++) kept.push(crypto.createHmac('sha1', 'k').update(text(70_000)))",
    "crypto: ciphers": "const k = Buffer.alloc(16); for (let i = 0; i < 3000 * N; i++) kept.push(crypto.createCipheriv('aes-128-gcm', k, k))",
    "crypto: one message": "const k = Buffer.alloc(16), a = Buffer.alloc(5 * MB * N, 1); crypto.createCipheriv('aes-128-gcm', k, k).setAAD(a).update(a)",
    "crypto: pbkdf2's child": "const a = Buffer.alloc(4 * MB * N, 1); crypto.pbkdf2Sync(a, a, 2e5, 32, 'sha256')",
    "crypto: scrypt's child": "crypto.scryptSync('a', 'b', 64, { N: 1 << 13, r: 8 * N, p: 4, maxmem: 2 ** 30 })",
    "crypto: a long digest": "crypto.createHash('shake256', { outputLength: 1.5 * MB * N }).digest()",
    "keypair: keys": "for (let i = 0; i < 200 * N; i++) crypto.sign(null, Buffer.alloc(9), crypto.generateKeyPairSync('ed25519').privateKey)",
    "keypair: one message": "crypto.sign(null, Buffer.alloc(3 * MB * N, 1), crypto.generateKeyPairSync('ed25519').privateKey)",
    "keypair: RSA's child": "for (let i = 0; i < N; i++) crypto.generateKeyPairSync('rsa', { modulusLength: 2048 })",
    "zlib: deflaters": _NOISE
    + _STREAMS % ("30 * N", "zlib.createGzip({ level: 1, memLevel: 9 })", "noise.subarray(0, 1e5)"),
    "zlib: inflaters": _NOISE
    + "const z = zlib.gzipSync(noise).subarray(0, 6e4);"
    + _STREAMS % ("20 * N", "zlib.createGunzip()", "z"),
    **{
        f"brotli: quality {quality}": _NOISE
        + f"const s = zlib.createBrotliCompress({{ params: {{ 1: {quality}, 2: 24 }} }}).on('data', ignore);"
        f"for (let i = 0; i < {megabytes} * N; i++) await new Promise((done) => s.write(crypto.randomBytes(MB / 2).toString('hex'), done)); s.end()"
        for quality, megabytes in ((1, 4), (5, 4), (9, 2), (11, 0.2))
    },
    "brotli: decoders": "const z = zlib.brotliCompressSync(Buffer.alloc(20 * MB), { params: { 1: 2, 2: 24 } });"
    + _STREAMS % ("N", "zlib.createBrotliDecompress()", "z.subarray(0, -1)"),
    "text: decoding": "new TextDecoder('euc-jp').decode(Buffer.alloc(MB * N, 0xa4))",
    "url: parsing": "try { new URL('http://a.test/' + '😀'.repeat(4e4 * N)) } catch {}",
    "url: astral text": "try { URL.canParse('http://a.test/😀' + text(2 * MB * N)) } catch {}",
    "intl: locales": "for (const tag of 'de fr ja zh ar ru es ko hi pt'.split(' ').slice(0, N)) new Date().toLocaleString(tag, { timeZoneName: 'long' })",
    "function: numbers in": "await host.count({ items: Array(2e5 * N).fill(1000) })",
    "function: containers in": "await host.take({ value: Array(5e4 * N).fill({ a: [] }) })",
    "function: astral text in": "await host.take({ value: '😀' + text(MB * N) })",
    "function: bytes in": "await host.size({ data: crypto.randomBytes(2e5 * N) })",
    "function: refused input": "await host.count({ items: Array(5e4 * N).fill({ a: [] }) }).catch(ignore)",
    "function: stuck inputs": "const value = Array(1e4 * N).fill([]); for (let i = 0; i < 16; i++) host.hang({ value }); setTimeout(process.exit, 99)",
    "function: unread answers": _ANSWERS % "wide({ size: 2e5 * N })",
    "function: deep integers": "await host.echo({ value: { [text(1e4)]: Array(1000 * N).fill(2n ** 60n) } })",
    "function: kept errors": "const value = Array(5000).fill([]); for (let i = 0; i < 50 * N; i++) await host.keep({ value }).catch(ignore)",
    "stdio: one write": "fs.writeSync(1, Buffer.alloc(2 * MB * N, 255))",
    "access: long targets": "for (let i = 0; i < 200 * N; i++) { try { fs.statSync(`/closed/${i}/😀` + '/abcdefg'.repeat(300)) } catch {} process.env['😀' + i + text(3000)] }",
    "error: controls": "process.exitCode = 0; throw new Error('😀' + '\\x01'.repeat(MB * N))",
    "value: CSV": "export default 'a,b,[c],{d}\\n'.repeat(2e5 * N)",
    "value: astral text": "export default '😀' + text(MB * N)",
    "value: short strings": "export default Array(2e5 * N).fill('ab')",
    "value: floats": "export default Array(2e5 * N).fill(0.5)",
    "value: containers": "export default Array(5e4 * N).fill({ a: [] })",
    "value: records": "export default Array.from({ length: 1e4 * N }, (_, id) => ({ id, name: 'é' + id, tags: ['a', 'bc'] }))",
    "inputs: containers": "inputs.rows.length",
    "session: sources": "//😀" + "x" * 200_000,
    "session: streams": "globalThis.all ??= []; all.push(zlib.createGzip({ memLevel: 9 })); all.at(-1).write(crypto.randomBytes(1e5))",
    "check: short lines": "let a = ['é'];\n" + "a = ['b'];\n" * 1000,
}

# What each writer of results is given: `N` times 2 MiB of output.
_PRINT = "const fs = require('fs'); for (let i = 0; i < 2 * N; i++) fs.writeSync(1, %s); 0"
OUTPUTS = {
    "invalid UTF-8": _PRINT % "Buffer.alloc(1 << 20, 255)",
    "astral and controls": _PRINT % "'😀' + '\\x01'.repeat(1 << 20)",
    "a value of controls": "['é', '\\x7f'.repeat(N << 21)]",
}
