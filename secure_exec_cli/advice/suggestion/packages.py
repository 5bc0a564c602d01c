"""The `[packages]` of a suggested policy."""

from collections.abc import Iterator
from contextlib import suppress

from secure_exec_cli.advice.suggestion.evidence import Evidence
from secure_exec_cli.advice.toml_text import section, toml
from secure_exec_cli.gates.modules.granted import split_specifier
from secure_exec_cli.policy.load.package_specs import check_name, check_wanted
from secure_exec_cli.policy.packages import ANY_VERSION, PackageSpec


def package_lines(evidence: Evidence) -> list[str]:
    """Every granted package stays, since one may be there only for its types or as another's peer."""
    granted = evidence.policy.packages
    lines = [f"{toml(name)} = {toml(wanted)}" for name, wanted in granted.items()]
    if granted:
        lines.insert(0, "## To pin these and their dependencies, run secure-exec install -p on this file.")
    if missed := {name: wanted for name, wanted in _denied(evidence) if name not in granted}:
        lines.append("## The snippet chose these names, and anyone can publish a package. Look each one up.")
        lines += (f"# {toml(name)} = {toml(wanted)}" for name, wanted in missed.items())
    return section("packages", lines)


def _denied(evidence: Evidence) -> Iterator[PackageSpec]:
    for attempt in evidence.of_kind("module"):
        if not attempt.allowed and not evidence.credentials.are_in(attempt.target):
            name, wanted, _ = split_specifier(attempt.target)
            with suppress(ValueError):
                yield PackageSpec(check_name(name), check_wanted(wanted or ANY_VERSION))
