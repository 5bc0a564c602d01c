"""The whole file: its header, the order of its parts, and the parts that take only a few lines."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from secure_exec_cli.advice.attempts import Attempt, Attempts
from secure_exec_cli.advice.describe import effective_document
from secure_exec_cli.advice.risks import UNCONFINED_RISK
from secure_exec_cli.advice.suggestion.evidence import Evidence
from secure_exec_cli.advice.suggestion.expectations import expectation_lines
from secure_exec_cli.advice.suggestion.mounts import mount_blocks
from secure_exec_cli.advice.suggestion.network import network_lines, origin_of, shown_path
from secure_exec_cli.advice.suggestion.packages import package_lines
from secure_exec_cli.advice.suggestion.variables import variable_blocks
from secure_exec_cli.advice.toml_text import array, section, toml
from secure_exec_cli.arguments import check_items, check_path, refuse
from secure_exec_cli.errors import UsageError
from secure_exec_cli.policy.commands import CommandFunction, McpServer
from secure_exec_cli.policy.grants import PROGRAM_NAME, tool_key
from secure_exec_cli.policy.load.sections import commands
from secure_exec_cli.policy.packages import PACKAGES_RULE
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import Result

_HEADER = (
    "## Suggested by a dry run. The snippet chose these targets: read each before you use this file.",
    "## Risky grants are switched off. To switch one on, remove the # and the space that start its lines.",
)
_GAPS = {
    "guessed": "looked at made-up answers ({}). Real ones may lead elsewhere: give them with --answers.",
    "missing": "looked for files that no mount gives ({}).",
    "unsaved": "left files in memory ({}), where they are lost.",
}


def suggest_policy(
    policy: Policy, results: Result | Iterable[Result], *, folder: str | os.PathLike[str] = "."
) -> str:
    """The text of a policy that allows what `results` attempted under `policy`, to be kept in `folder`."""
    if not isinstance(policy, Policy):
        refuse("policy", "a Policy", policy)
    folder = os.path.realpath(check_path("folder", folder))
    attempts = Attempts()
    for result in [results] if isinstance(results, Result) else check_items("results", "results", results):
        if not isinstance(result, Result):
            refuse("each of results", "a Result", result)
        attempts.add(result._document())
    if not attempts.runs:
        raise UsageError("results is empty, so there is nothing to suggest a policy from")
    return write_suggestion(policy, attempts, folder, os.curdir)


def write_suggestion(
    policy: Policy,
    attempts: Attempts,
    folder: str,
    snippet_folder: str,
    literal_urls: frozenset[str] = frozenset(),
    flag_rules: Collection[str] = (),
) -> str:
    """The text of a policy file that is to be kept in `folder`."""
    evidence = Evidence(policy, attempts, folder, literal_urls)
    blocks = [
        [*_caveats(attempts), *_HEADER, "version = 1"],
        section("limits", _limits(policy)),
        section("runtime", _runtime(policy)),
        section("network", network_lines(evidence, flag_rules)),
        *variable_blocks(evidence),
        section("modules", _modules(evidence, snippet_folder)),
        package_lines(evidence),
        *mount_blocks(evidence),
        *_functions(evidence),
        *_tools(evidence),
    ]
    if tests := policy._entries("tests"):
        suggested = Policy.from_dict(tomllib.loads(_text_of(blocks)), base=folder, allow_missing=True)
        blocks.append(list(expectation_lines(tests, suggested)))
    return _text_of([*blocks, _leftovers(evidence)])


def _text_of(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _caveats(attempts: Attempts) -> Iterator[str]:
    if attempts.is_complete:
        return
    yield "## The dry run was NOT COMPLETE, so the snippet may need more than this file grants."
    for reason, count in Counter(gap.reason for gap in attempts.gaps).items():
        yield f"##   It {_GAPS[reason].format(count)}"
    for cause, count in attempts.stops.items():
        who = "It" if attempts.runs == 1 else f"{count} of {attempts.runs} runs"
        yield f"##   {who} stopped early ({toml(cause)[1:-1]})."
    if attempts.is_cut:
        yield "##   The list was capped: it attempted more than was kept."
    yield "##"


def _limits(policy: Policy) -> Iterator[str]:
    defaults, limits = (effective_document(each)["limits"] for each in (Policy(), policy))
    for key, value in limits.items():
        # To write one of these may change the other.
        keys = ("source", "package_source") if key.endswith("source") else (key,)
        if any(limits.get(each) != defaults.get(each) for each in keys):
            yield f"{key} = {toml(value)}"


def _runtime(policy: Policy) -> Iterator[str]:
    if policy.isolation == "none":
        yield f"## Warning: this {UNCONFINED_RISK}."
    for key, value in effective_document(policy).get("runtime", {}).items():
        yield f"{key} = {toml(value)}"


def _modules(evidence: Evidence, snippet_folder: str) -> list[str]:
    attempts = [each for each in evidence.of_kind("module") if each.rule != PACKAGES_RULE]
    roots = evidence.policy.module_roots
    if not attempts:
        return []
    if roots:
        evidence.left += (attempt for attempt in attempts if not attempt.allowed)
        return array("roots", [f"  {evidence.path(root.path)}," for root in roots])
    remarks = [f"  ## To import {_shown(attempt, evidence)}" for attempt in attempts]
    return array("roots", [*remarks, f"#   {evidence.path(snippet_folder)},"])


def _functions(evidence: Evidence) -> Iterator[list[str]]:
    """Only the functions and the tools of a server that were called stay."""
    called = {attempt.target for attempt in evidence.of_kind("function") if attempt.allowed}
    kept = set()
    for function in evidence.policy.functions:
        if (target := f"{function.collection}.{function.name}") in called:
            kept.add(target)
            yield _program(function, evidence)
    for server in evidence.policy.mcp:
        if targets := sorted(target for target in called if target.startswith(f"{server.name}.")):
            kept.update(targets)
            yield _program(server._replace(tools=tuple(each.partition(".")[2] for each in targets)), evidence)
    evidence.left += (
        each for each in evidence.of_kind("function") if not (each.allowed and each.target in kept)
    )


def _program(entry: CommandFunction | McpServer, evidence: Evidence) -> list[str]:
    variables = entry.command.env
    withheld = [each for each in variables if each.value and evidence.credentials.secret_in(each.value)]
    command = entry.command._replace(env=tuple(each for each in variables if each not in withheld))
    table = commands.write_entry(entry._replace(command=command))
    return [
        f"[{entry.key}]",
        *(f"## Its variable {toml(each.name)} held a secret's value, and is left out." for each in withheld),
        *(f"{key} = {toml(value)}" for key, value in table.items()),
    ]


def _tools(evidence: Evidence) -> Iterator[list[str]]:
    modules = {tool.name: tool.wasm for tool in evidence.policy.tools}
    for name, attempt in {attempt.target: attempt for attempt in evidence.of_kind("tool")}.items():
        if name in modules:
            yield [f"[{tool_key(name)}]", f"wasm = {evidence.path(modules[name])}"]
        elif re.fullmatch(PROGRAM_NAME, name) and not evidence.credentials.are_in(name):
            yield [
                "## wasm must be a WASI build of this program. No host program can run as a tool.",
                f"# [{tool_key(name)}]",
                f"# wasm = {toml(name + '.wasm')}",
            ]
        else:
            evidence.left.append(attempt)


def _leftovers(evidence: Evidence) -> list[str]:
    lines = dict.fromkeys(f"##   {_leftover(attempt, evidence)}" for attempt in evidence.left)
    return ["## Also attempted, but not granted here:", *lines] if lines else []


def _leftover(attempt: Attempt, evidence: Evidence) -> str:
    if evidence.is_broken(attempt):
        url = origin_of(attempt, evidence.credentials) if attempt.kind == "net" else None
        what = (
            f"A request to {toml(url.origin)}" if url else "A request" if attempt.kind == "net" else "A file"
        )
        return f"{what} is left out: a value was missing when the snippet built its address."
    if attempt.kind == "function" and attempt.allowed:
        return f"The Python function {_shown(attempt, evidence)} is in no policy: keep passing --functions."
    verdict = "allowed" if attempt.allowed else "denied"
    rule = f" by {toml(attempt.rule)}" if attempt.rule else ""
    return f"{attempt.kind} {toml(attempt.action)} {_shown(attempt, evidence)}: {verdict}{rule}"


def _shown(attempt: Attempt, evidence: Evidence) -> str:
    """Its target, less any credential. No rule reads a query, and keys are often sent in one."""
    target = attempt.target
    if attempt.kind == "net":
        target = "/".join(shown_path("/" + target.partition("?")[0], evidence.credentials))
    return "(it holds a credential)" if evidence.credentials.are_in(target) else toml(target)
