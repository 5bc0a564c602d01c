"""`install`, and a lock's hold on later runs."""

import json
import shutil

import pytest
from support.registry import Registry

from secure_exec_cli import (
    PackageError,
    Policy,
    PolicyError,
    diff_policies,
    evaluate,
    install_packages,
    policy_warnings,
)

HASH = "sha512-" + "A" * 86 + "=="


def lock_of(requested, **versions):
    packages = {name: {"version": version, "integrity": HASH} for name, version in versions.items()}
    return {"version": 1, "requested": requested, "packages": packages}


def write_policy(cli, name, packages, lock=None, top=""):
    cli.write(f"{name}.toml", f"{top}\n[packages]\n" + "".join(f'{k} = "{v}"\n' for k, v in packages.items()))
    if lock:
        cli.write(f"{name}.lock", lock if isinstance(lock, str | bytes) else json.dumps(lock))
    return cli.folder / f"{name}.toml"


def pinned(cli):
    packages = json.loads((cli.folder / "policy.lock").read_text())["packages"]
    return {place: entry["version"] for place, entry in packages.items()}


def test_a_lock_gives_the_same_files_on_another_machine(cli, registry):
    registry.publish("ms@1.0.0")
    registry.publish("ms@2.0.0")
    registry.publish("real@1.0.0", dependencies={"deep": "1"})
    registry.publish("deep@1.0.0")
    registry.publish("peer@1.0.0")
    registry.publish("extra@1.0.0")
    registry.publish("native@1.0.0", os=["linux", "darwin"])
    app = {
        "index.js": "module.exports = ['ms', 'renamed', 'peer', 'extra', 'inside'].map(require)",
        "node_modules/inside/package.json": '{"name": "inside", "version": "1.0.0"}',
        "node_modules/inside/index.js": "module.exports = 'bundled'",
    }
    registry.publish(
        "app@1.0.0",
        app,
        dependencies={"ms": "^1", "renamed": "npm:real@1", "inside": "1"},
        bundleDependencies=["inside"],
        peerDependencies={"peer": "*"},
        optionalDependencies={"extra": "1", "native": "1"},
    )
    write_policy(cli, "policy", {"ms": "latest", "app": "^1"})
    installed = cli("install", "-p", "policy.toml")
    assert installed.stdout == b"app@1.0.0\nms@2.0.0\nLocked in ./policy.lock\n", installed.stderr
    first, before = (cli.folder / "policy.lock").read_bytes(), pinned(cli)
    assert list(before) == ["app", "app/node_modules/ms", "deep", "extra", "ms", "peer", "renamed"]

    for spec in ("ms@1.1.0", "ms@2.1.0", "peer@1.1.0", "extra@1.1.0", "deep@1.1.0", "new@1.0.0"):
        registry.publish(spec)
    shutil.rmtree(cli.store)
    code, shown = "require('app').join()", b'"ms@1.0.0,real@1.0.0,peer@1.0.0,extra@1.0.0,bundled"\n'
    assert cli("eval", "-p", "policy.toml", "--with", "new", code).stdout == shown
    assert cli("eval", "-p", "policy.toml", "--with", "ms@2", code).stdout == shown
    displacing = cli("eval", "-p", "policy.toml", "--with", "peer@1.1", code)
    assert displacing.returncode == 2 and b"would displace peer@1.0.0" in displacing.stderr
    assert cli("install", "-p", "policy.toml").returncode == 0
    assert (cli.folder / "policy.lock").read_bytes() == first

    write_policy(cli, "policy", {"ms": "latest", "app": "^1", "new": "1"})
    assert cli("install", "-p", "policy.toml").returncode == 0
    assert pinned(cli) == before | {"new": "1.0.0"}
    assert "/renamed" not in [each.target for each in registry.received]  # anyone may own that name
    assert cli("install", "-p", "policy.toml", "--update").returncode == 0
    assert (pinned(cli)["ms"], pinned(cli)["app/node_modules/ms"]) == ("2.1.0", "1.1.0")


def test_a_changed_hash_is_refused_even_for_an_optional_package(cli, registry):
    registry.publish("extra@1.0.0")
    registry.publish("app@1.0.0", optionalDependencies={"extra": "1"})
    write_policy(cli, "policy", {"app": "1"})
    assert cli("install", "-p", "policy.toml").returncode == 0
    lock = (cli.folder / "policy.lock").read_bytes()
    registry.publish("extra@1.0.0", {"index.js": "changed"})
    shutil.rmtree(cli.store)
    for command in (["eval", "1"], ["install", "--update"]):
        result = cli(*command, "-p", "policy.toml")
        assert result.returncode == 2 and b"extra@1.0.0: its integrity hash has changed" in result.stderr
    assert (cli.folder / "policy.lock").read_bytes() == lock


GOOD = lock_of({"pad": "^1"}, pad="1.0.0")


@pytest.mark.parametrize(
    ("packages", "lock", "words"),
    [
        ({"pad": "^2"}, GOOD, 'the policy has pad = "^2", and the lock was made for pad = "^1"'),
        ({"pad": "^1", "ms": "1"}, GOOD, "the lock was made for no ms"),
        ({"pad": "^1"}, lock_of({"ms": "1", "pad": "^1"}, ms="1.0.0", pad="1.0.0"), "the policy has no ms"),
        ({"pad": "^1"}, lock_of({"pad": "^1"}, pad="2.0.0"), "the lock pins 2.0.0"),
        ({"pad": "^1"}, "<<<<<<< HEAD\n", "not valid JSON"),
        pytest.param({"pad": "^1"}, " " * (9 << 20), "it is over 8", id="huge"),
        ({"pad": "^1"}, json.dumps(GOOD).encode("utf-16"), "not valid JSON in UTF-8"),
        ({"pad": "^1"}, GOOD | {"version": 2, "later": 1}, "the only lock version"),
        ({"pad": "^1"}, lock_of({"pad": "^1"}), "has no package of this name"),
        ({"pad": "^1"}, lock_of({"pad": "^1"}, **{"pad": "1.0.0", "../up": "1.0.0"}), "not a place"),
        ({"pad": "^1"}, lock_of({"pad": "^1"}, pad="file:../pad"), "an exact version"),
        ({"pad": "^1"}, json.dumps(GOOD).replace(HASH, "md5-abc"), "an integrity hash"),
        ({"pad": "^1"}, json.dumps(GOOD).replace('"integrity"', '"name"'), '"integrity" is missing'),
        (
            {"pad": "^1"},
            json.dumps(GOOD).replace('"integ', '"name": "evil", "integ'),
            "no package of this name",
        ),
        ({"pad": "^1"}, json.dumps(GOOD).replace('"integ', '"resolved": "x", "integ'), "unknown key"),
    ],
)
def test_a_lock_that_does_not_fit_stops_every_run(in_process, registry, packages, lock, words):
    policy = Policy.load(write_policy(in_process, "policy", packages, lock))
    for dry_run in (False, True):
        with pytest.raises(PolicyError, match="secure-exec install") as raised:
            evaluate("1", policy=policy, dry_run=dry_run)
        assert words in str(raised.value) and "policy.lock" in str(raised.value)
    assert registry.received == []


def test_a_lock_that_cannot_be_read_is_not_taken_for_none(cli):
    (cli.folder / "policy.lock").mkdir()
    [warning] = policy_warnings(write_policy(cli, "policy", {"pad": "1.0.0"}))
    assert "no run can start" in warning and "cannot read the lock" in warning


def test_a_lock_may_have_a_bom_and_crlf(cli):
    clean = Policy.load(write_policy(cli, "policy", {"pad": "^1"}, GOOD))
    saved = "\ufeff" + json.dumps(GOOD, indent=1).replace("\n", "\r\n")
    assert Policy.load(write_policy(cli, "policy", {"pad": "^1"}, saved)) == clean


def test_the_lock_of_a_base_holds_until_the_policy_has_its_own(in_process):
    write_policy(in_process, "base", {"pad": "^1"}, GOOD)
    top = 'extends = "base.toml"'
    same = Policy.load(write_policy(in_process, "same", {}, top=top))
    assert policy_warnings(same) == []
    with pytest.raises(PolicyError, match=r"--with pad@2 conflicts with the lock .*base.lock"):
        evaluate("1", policy=same.with_overrides(packages=["pad@2"]))
    [warning] = policy_warnings(write_policy(in_process, "more", {"ms": "1"}, top=top))
    assert "base.lock does not match" in warning
    own = lock_of({"ms": "1", "pad": "^1"}, ms="1.0.0", pad="1.0.0")
    assert policy_warnings(write_policy(in_process, "more", {"ms": "1"}, own, top=top)) == []


def test_no_snippet_can_leave_a_lock(cli):
    cli.write("policy.toml", "")
    code = "require('fs').writeFileSync('policy.lock', '{}')"
    result = cli("eval", "-p", "policy.toml", "--mount", ".:/workspace:rw", code)
    assert b"a policy's lock" in result.stderr and not (cli.folder / "policy.lock").exists()


@pytest.mark.parametrize(
    ("lock", "found"),
    [
        (GOOD, []),
        (None, [("no lock pins the packages any more", "pad@^1")]),
        (lock_of({"pad": "^1"}, pad="1.1.0"), [("another version is pinned", "pad@1.0.0 -> pad@1.1.0")]),
        (lock_of({"pad": "^1"}, pad="1.0.0", ms="2.0.0"), [("a dependency is added", "ms@2.0.0")]),
        (json.dumps(GOOD).replace("AAA=", "BAA="), [("the same version has another hash", "pad@1.0.0")]),
    ],
)
def test_a_diff_shows_a_changed_lock(cli, lock, found):
    old = write_policy(cli, "old/policy", {"pad": "^1"}, GOOD)
    changes = diff_policies(old, write_policy(cli, "new/policy", {"pad": "^1"}, lock))
    assert [(change.summary, change.detail) for change in changes.widenings] == found


@pytest.mark.parametrize("lock", [GOOD, None], ids=["perhaps changed", "perhaps deleted"])
def test_locks_that_cannot_be_compared_do_not_pass_review(cli, lock):
    file = write_policy(cli, "policy", {"pad": "^1"}, lock)
    for sides in (["-", "policy.toml"], ["policy.toml", "-"]):
        result = cli("policy", "diff", *sides, input=file.read_bytes())
        assert result.returncode == 1 and b"cannot be compared" in result.stdout
        assert b"Narrowings" not in result.stdout
    copy = write_policy(cli, "copy", {"pad": "^1"})
    assert diff_policies(copy, file).widens == bool(lock)


def test_a_diff_shows_changed_packages_and_a_lock_that_was_left_behind(cli):
    old = write_policy(cli, "old", {"pad": "^1", "ms": "1"})
    changes = diff_policies(old, write_policy(cli, "new", {"pad": "^2", "zod": "4"}, GOOD))
    assert [each.detail for each in changes.widenings][:2] == ["pad: ^1 -> ^2", "zod@4"]
    assert [each.detail for each in changes.narrowings] == ["ms@1"]
    assert [each.summary for each in changes.notes] == ["no run can start with this lock"]


def test_a_policy_that_is_redirected_to_stdin_keeps_its_lock(cli):
    with open(write_policy(cli, "policy", {"pad": "^2"}, GOOD)) as file:
        assert b"does not match" in cli("eval", "-p", "/dev/stdin", "1", stdin=file).stderr


def test_a_locked_version_that_the_registry_has_lost(in_process, registry):
    registry.publish("pad@1.1.0")
    with pytest.raises(PackageError, match=r"pad@1.0.0: the registry has no such version. .*--update"):
        install_packages(write_policy(in_process, "policy", {"pad": "^1"}, GOOD))


@pytest.mark.parametrize("is_foreign", [False, True])
def test_a_packages_own_shrinkwrap_chooses_versions_but_no_address(cli, registry, is_foreign):
    elsewhere = Registry()
    archive = registry.publish("ms@1.0.0")
    integrity = registry.documents["/ms"]["versions"]["1.0.0"]["dist"]["integrity"]
    registry.publish("ms@1.1.0")
    address = (elsewhere if is_foreign else registry).url + archive
    entry = {"version": "1.0.0", "resolved": address, "integrity": integrity}
    root = {"name": "app", "version": "1.0.0", "dependencies": {"ms": "^1"}, "devDependencies": {"lint": "1"}}
    entries = {"": root, "node_modules/ms": entry, "node_modules/lint": entry | {"dev": True}}
    files = {
        "index.js": "module.exports = require('ms')",
        "npm-shrinkwrap.json": json.dumps({"lockfileVersion": 3, "packages": entries}),
    }
    registry.publish("app@1.0.0", files, dependencies={"ms": "^1"}, _hasShrinkwrap=True)
    result = cli("eval", "--with", "app", "require('app')")
    elsewhere.stop()
    assert elsewhere.received == []
    assert (
        b"only packages in the registry" in result.stderr if is_foreign else result.stdout == b'"ms@1.0.0"\n'
    )
