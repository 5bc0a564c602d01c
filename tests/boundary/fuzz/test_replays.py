"""The ops of a real snippet, replayed with a few changes. This reaches states that chance alone does not."""

import pytest
from boundary.fuzz.values import Arguments, damage, damage_tree
from boundary.fuzz.world import SOURCE
from support.played_vm import PLAYS_THE_VM, Host

from secure_exec_cli import vm
from secure_exec_cli.advice.check import types
from secure_exec_cli.isolation.in_process import IN_PROCESS
from secure_exec_cli.ops.table import Op

pytestmark = [PLAYS_THE_VM, pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")]

SNIPPETS = {
    "files": """
        for (const folder of ["/data/sub", "/tmp"]) {
          process.chdir(folder);
          const fd = fs.openSync("a", "w+");
          fs.writeSync(fd, "text"); fs.writeSync(fd, "more", 9); fs.ftruncateSync(fd, 20);
          fs.futimesSync(fd, 1, 2); fs.readSync(fd, Buffer.alloc(4), 0, 4, 1); fs.fchmodSync(fd, 0o600);
          fs.mkdirSync("b"); fs.copyFileSync("a", "b/c"); fs.appendFileSync("a", "x");
          fs.renameSync("b", "d");
          fs.readdirSync("."); fs.realpathSync("d/c"); fs.readFileSync(fd); fs.unlinkSync("a");
          fs.writeSync(fd, "gone"); fs.fstatSync(fd); fs.closeSync(fd); fs.rmSync("d", { recursive: true });
        }
        fs.symlinkSync("/data/file", "/tmp/link"); fs.readlinkSync("/tmp/link"); fs.readFileSync("/tmp/link");
    """,
    "zlib": """
        for (const [pack, unpack] of [["gzip", "gunzip"], ["brotliCompress", "brotliDecompress"]])
          zlib[`${unpack}Sync`](zlib[`${pack}Sync`]("text".repeat(99)));
        const dictionary = Buffer.from("text"), stream = zlib.createDeflate().resume();
        zlib.inflateSync(zlib.deflateSync("text", { dictionary }), { dictionary });
        stream.write("a"); stream.params(1, 1, () => stream.end("b"));
        for (const name of ["big5", "gb18030", "euc-jp"])
          new TextDecoder(name).decode(Buffer.from("a4a4a4", "hex"), { stream: true });
    """,
    "ciphers": """
        for (const [name, size] of [["aes-256-gcm", 12], ["aes-256-cbc", 16], ["chacha20-poly1305", 12]]) {
          const settings = [name, Buffer.alloc(32), Buffer.alloc(size)];
          const cipher = crypto.createCipheriv(...settings), decipher = crypto.createDecipheriv(...settings);
          if (size === 12) for (const each of [cipher, decipher]) each.setAAD(Buffer.from("a"));
          const data = Buffer.concat([cipher.update("text"), cipher.final()]);
          if (size === 12) decipher.setAuthTag(cipher.getAuthTag());
          decipher.update(data); decipher.final();
        }
        crypto.createHash("shake128").update("a").copy().digest(); crypto.createHmac("sha1", "k").digest();
        crypto.scryptSync("a", "b", 8, { N: 16 }); crypto.pbkdf2Sync("a", "b", 2, 8, "sha256");
    """,
    "curves": """
        for (const [type, hash] of [["ec", "sha256"], ["ed25519", null], ["x25519"]]) {
          const { privateKey, publicKey } = crypto.generateKeyPairSync(type, { namedCurve: "P-256" });
          crypto.createPrivateKey({ key: privateKey.export({ format: "jwk" }), format: "jwk" });
          crypto.createPublicKey(publicKey.export({ format: "pem", type: "spki" }));
          if (hash !== null) crypto.diffieHellman({ privateKey, publicKey });
          if (hash !== undefined) crypto.verify(hash, data, publicKey, crypto.sign(hash, data, privateKey));
        }
    """,
    "rsa": """
        const { privateKey, publicKey } = crypto.generateKeyPairSync("rsa", { modulusLength: 1024 });
        crypto.createPublicKey({ key: publicKey.export({ format: "jwk" }), format: "jwk" });
        crypto.createPublicKey(publicKey.export({ format: "pem", type: "pkcs1" }));
        const pss = { padding: crypto.constants.RSA_PKCS1_PSS_PADDING, saltLength: 8 };
        const signature = crypto.sign("sha256", data, { key: privateKey, ...pss });
        crypto.verify("sha256", data, { key: publicKey, ...pss }, signature);
        crypto.publicEncrypt(publicKey, data);
    """,
    "network": """
        const token = process.env.TOKEN;
        const headers = { authorization: `Basic ${btoa(`a:${token}`)}`, accept: token };
        const url = `${process.argv[2]}/redirect?to=/a`;
        await (await fetch(url, { method: "POST", body: "a", headers })).text();
        await (await fetch("http://allowed.example/a?b")).text();
        await (await fetch("http://allowed.example/stall")).body.cancel();
    """,
    "others": """
        const { execFileSync } = await import("node:child_process");
        execFileSync("cat", ["a"], { input: "text", env: { A: "1" } });
        await host.echo({ text: "a" }); await host.anything({ a: [1.5, { b: null }] });
        await import("./b.ts"); await import("self/a"); new URL("http://é.example/a").port = 8;
        new Intl.NumberFormat("de").format(1); fs.readFileSync(0); new Error().stack;
    """,
}
PRELUDE = """
    import crypto from "node:crypto"; import fs from "node:fs"; import zlib from "node:zlib";
    const data = Buffer.from("data");
"""


def record(world, monkeypatch, snippet):
    calls, call = [], Op.__call__
    with monkeypatch.context() as patch:
        patch.setattr(
            Op, "__call__", lambda op, run, given: (calls.append((op, given)), call(op, run, given))[1]
        )
        result = world.sandbox().execute(PRELUDE + snippet, args=[world.server.url])
    assert result.outcome == "succeeded", result.error
    return calls


def change(chance, world, op, arguments):
    if not arguments:
        return arguments
    at = chance.randrange(len(arguments))
    name, kind = list(op.parameters.items())[at]
    value = arguments[at]
    if isinstance(value, str | bytes) and chance.random() < 0.7:
        value = damage(chance, value)
    elif isinstance(value, list | dict) and chance.random() < 0.7:
        value = damage_tree(chance, value)
    else:
        value = Arguments(chance, world.hints).make(kind, "", name)
    return [*arguments[:at], value, *arguments[at + 1 :]]


@pytest.mark.parametrize("name", SNIPPETS)
def test_a_changed_replay(world, rounds, monkeypatch, name):
    calls = [
        call for call in record(world, monkeypatch, SNIPPETS[name]) if call[0].name != "keypair.generate_rsa"
    ]
    for chance in rounds(8):

        def guest(instance, host, chance=chance):
            for op, recorded in calls:
                # A changed call is followed by the true one, so that the story can go on.
                for arguments in [
                    change(chance, world, op, recorded) for _ in range(chance.choice([0, 0, 1, 3]))
                ] + [recorded]:
                    if op.name in ("loop.wait", "tool.wait"):
                        arguments = [*recorded[:-1], 10]
                    elif op.name == "crypto.pbkdf2" and arguments[3] not in range(9999):
                        continue
                    world.call(host, op.name, arguments)

        world.reset()
        result = world.play(world.sandbox(), guest, dry_run=chance.random() < 0.3)
        assert result.outcome != "errored", result.error


def test_the_ops_of_the_type_checker(world, rounds, monkeypatch):
    hints = {**world.hints, "folder": world.hints["path"]}
    ops = [op for name, op in types.TypeCheck.ops.items() if name.startswith("types.")]
    for chance in rounds(10):

        def call(instance, export, host, *_, chance=chance):
            arguments = Arguments(chance, hints)
            for op in chance.choices(ops, k=100):
                world.call(
                    Host(host),
                    op.name,
                    [arguments.make(kind, "", key) for key, kind in op.parameters.items()],
                )

        monkeypatch.setattr(vm.Instance, "call", call)
        assert all(
            finding.code != "ERR_INTERNAL"
            for finding in types.TypeCheck(SOURCE, "a.ts", world.policy, IN_PROCESS).inspect(None)
        )
