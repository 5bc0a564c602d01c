"""`secure-exec install`."""

from typing import Annotated

import typer

from secure_exec_cli.advice.diff.changes import shown_path
from secure_exec_cli.cli.fetching import announce
from secure_exec_cli.cli.inert import inert_text
from secure_exec_cli.cli.invocation import POLICY_VARIABLE, PolicyFlags
from secure_exec_cli.cli.options import given
from secure_exec_cli.cli.report import print_lines
from secure_exec_cli.cli.runner import load_policy
from secure_exec_cli.cli.streams import STDOUT, write_all
from secure_exec_cli.errors import UsageError
from secure_exec_cli.packages import install as installing
from secure_exec_cli.system.user_cache import cache_path, private_folder

_EXAMPLES = """Examples:

secure-exec install -p policy.toml

secure-exec install -p policy.toml --update

secure-exec install --with lodash@4
"""

app = typer.Typer()


@app.command(epilog=_EXAMPLES)
def install(
    policy: Annotated[
        str | None,
        typer.Option(
            "--policy",
            "-p",
            metavar="FILE",
            envvar=POLICY_VARIABLE,
            help="The TOML policy to fetch and lock.",
        ),
    ] = None,
    packages: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="SPEC", help="Also fetch this package, but do not lock it. Repeatable."
        ),
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Choose the newest versions that fit, not the earlier ones.")
    ] = False,
) -> None:
    """Fetch a policy's npm packages, and write a lock file beside it."""
    if policy is None and not packages:
        raise UsageError("Say what to install: -p FILE for a policy's [packages], or --with SPEC")
    loaded = load_policy(PolicyFlags(**given(policy=policy, packages=packages)), allow_missing=True)
    versions, lock_file = installing.install(loaded, update, None, announce)
    lines = [f"{name}@{version}" for name, version in versions.items()]
    if lock_file:
        lines.append(f"Locked in {shown_path(lock_file)}")
    write_all(STDOUT, inert_text("\n".join(lines or [f"{policy} names no packages"]) + "\n").encode())
    if versions and private_folder() is None:
        print_lines([f"secure-exec: the packages were not kept, since {cache_path()} is no private folder"])
