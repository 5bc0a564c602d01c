"""What a person gets after a dry run: a report on stderr, and perhaps a suggested policy."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from secure_exec_cli.advice.attempts import EXIT_CALL, Attempt, Attempts
from secure_exec_cli.advice.check.literals import literal_urls
from secure_exec_cli.advice.suggestion import write_suggestion
from secure_exec_cli.cli import head_start
from secure_exec_cli.cli.inert import inert_text, inert_toml
from secure_exec_cli.cli.invocation import DryRunFlags, Invocation, PolicyFlags
from secure_exec_cli.cli.result_file import ResultFile
from secure_exec_cli.cli.streams import STDERR, write_all
from secure_exec_cli.policy.mounts import WORKSPACE, is_within
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import EXIT_DENIED, EXIT_INCOMPLETE, Gap, Result
from secure_exec_cli.runner import to_request
from secure_exec_cli.wording import visible

_HEADINGS = ("VERDICT", "KIND", "ACTION", "COUNT", "TARGET", "RULE")
_WIDEST_PADDING = 60  # one long target must not push every rule off the screen
_MOST_LISTED = 10
_PATIENCE_S = 0.25
_DOUBT = "?"

_CURES = {
    "net": "Give requests real answers: --answers FILE, from --record, a browser or your own TOML.",
    "function": "Give calls real answers: --answers FILE, from --record or your own TOML.",
    "file": "Give it real or sample files: --mount HOST:GUEST, or fill the folder of a mount that it has.",
    "tool": "Grant each tool under [tools], with a module that exists here. A dry run then runs it.",
}


class DryReport:
    """Of one run, or of all the jobs of a batch. Each `finish` gives False if `file` could not be saved."""

    def __init__(self, flags: DryRunFlags, grants: PolicyFlags, file: ResultFile | None) -> None:
        self._flags = flags
        self._flag_rules = grants.allow_net
        self._file = file  # for the suggested policy
        self._attempts = Attempts()
        self._has_denial = False  # known even when the list is capped

    def add(self, document: Mapping[str, Any]) -> None:
        self._attempts.add(document)
        self._has_denial |= document["exit_code"] == EXIT_DENIED

    @property
    def exit_code(self) -> int | None:
        """The one that comes before a batch's own, if any."""
        if self._has_denial:
            return EXIT_DENIED
        return EXIT_INCOMPLETE if self._flags.strict and not self._attempts.is_complete else None

    def finish_run(self, invocation: Invocation, policy: Policy, result: Result) -> bool:
        self.add(result._document())
        if result.outcome in ("cancelled", "errored"):
            self._file = None
        snippet_folder = os.path.dirname(os.path.abspath(invocation.source_file or "-"))
        doubts = (each.has_hole or self._attempts.follows_guess(each) for each in self._attempts.counts)
        is_in_doubt = self._file and any(doubts)
        spelled_out = _spelled_out_urls(invocation, policy) if is_in_doubt else frozenset()
        is_saved = self._save(policy, snippet_folder, spelled_out)
        if not (invocation.json or invocation.events):
            self._print(is_saved)
        return is_saved

    def finish_batch(self, policy: Policy, jobs_folder: str) -> bool:
        is_saved = self._save(policy, jobs_folder, frozenset())
        self._print(is_saved)
        return is_saved

    def _save(self, policy: Policy, snippet_folder: str, spelled_out: frozenset[str]) -> bool:
        if self._file is None:
            return True
        folder = os.path.realpath(os.path.dirname(self._file.path))
        text = write_suggestion(policy, self._attempts, folder, snippet_folder, spelled_out, self._flag_rules)
        return self._file.write([inert_toml(text).encode("ascii")])

    def _print(self, is_saved: bool) -> None:
        suggested = self._file.path if self._file and is_saved else None
        print_dry_run(self._attempts, live_reads=self._flags.live_reads, suggested_file=suggested)


def _spelled_out_urls(invocation: Invocation, policy: Policy) -> frozenset[str]:
    path = invocation.source_file
    if path is not None and (path == "-" or not os.path.isfile(path)):  # it cannot be read again
        return frozenset()
    source = os.fsencode(invocation.target) if path is None else Path(path)
    return literal_urls(to_request(source, "none", {}), policy, head_start.take(policy.isolation))


def print_dry_run(attempts: Attempts, *, live_reads: bool, suggested_file: str | None) -> None:
    state = "Dry run" if attempts.is_complete else "Dry run, INCOMPLETE"
    effects = "only allowed GET and HEAD requests were sent" if live_reads else "nothing was sent or changed"
    blocks = [
        [f"{state}: {effects}."],
        list(_shortfalls(attempts)),
        list(attempts.notes),
        _titled("To get further:", [f"- {cure}" for cure in _cures(attempts, live_reads)]),
        _table(attempts),
        [
            *_summary(attempts),
            *([f"Wrote {suggested_file}. Read it before you use it."] * bool(suggested_file)),
        ],
    ]
    body = "\n\n".join("\n".join(map(visible, block)) for block in blocks if block)
    reset = "\x1b[0m" if os.isatty(STDERR) else ""  # the snippet's output may have left text invisible
    patience_s = _PATIENCE_S if "ERR_CANCELLED" in attempts.stops else None
    with contextlib.suppress(OSError):  # the exit code still gives the verdict
        write_all(STDERR, f"{reset}\n{inert_text(body)}\n".encode(), patience_s)


def _shortfalls(attempts: Attempts) -> Iterator[str]:
    """Why the list may not be what a real run would do."""
    who = "The snippet" if attempts.runs == 1 else "A job"
    for reason, title in {
        "guessed": f"{who} looked at made-up answers, so a real run may do more, or something else:",
        "missing": f"{who} looked for files that no mount gives, and did not find them:",
        "unsaved": f"{who} left files in the in-memory {WORKSPACE}, where a real run would lose them:",
    }.items():
        gaps = [f"{gap.action} {gap.target}" for gap in attempts.gaps if gap.reason == reason]
        more = [f"and {len(gaps) - _MOST_LISTED} more"] * (len(gaps) > _MOST_LISTED)
        yield from _titled(title, gaps[:_MOST_LISTED] + more)
    for cause, count in attempts.stops.items():
        which = who if count == 1 else f"{count} jobs"
        yield f"{which} stopped early ({cause}), so the list may be short."
    if attempts.is_cut:
        yield "The list was capped: more was attempted than it shows."


def _cures(attempts: Attempts, live_reads: bool) -> Iterator[str]:
    in_memory = [gap for gap in attempts.gaps if gap.kind == "file" and _is_in_memory(gap)]
    others = attempts.gaps.keys() - set(in_memory)
    yield from (cure for kind, cure in _CURES.items() if any(gap.kind == kind for gap in others))
    reads = {gap.target for gap in others if gap.kind == "net" and gap.action in ("GET", "HEAD")}
    if reads and not live_reads:
        yield "Or add --live-reads, which really sends the GET and HEAD requests that the policy allows."
    elif any(each.target in reads and not each.allowed for each in attempts.counts):
        yield "Or allow a read that you trust, with --allow-net URL. --live-reads sends no other."
    if in_memory:
        suffix = ":rw" if any(gap.action == "write" for gap in in_memory) else ""
        yield f"Mount a folder: --mount .:{WORKSPACE}{suffix}. It can then read all in it, .env too."
        yield "Or mount only what it reads, with --mount FILE. In run and eval, --save-files DIR keeps files."
    unset = [each.target for each in attempts.counts if _verdict(each, attempts) == "unset"]
    if unset and (attempts.stops or attempts.notes or any(each.has_hole for each in attempts.counts)):
        names = ", ".join(unset[-_MOST_LISTED:])
        yield f"It may need a variable that is unset: {names}. Try --env {unset[-1]}=VALUE, or [secrets]."
    if EXIT_CALL in attempts.stops and not (unset or attempts.gaps):
        yield "If process.exit is its last step, the list is whole. To show that, set process.exitCode."
    if attempts.stops and any(each.kind == "module" and not each.allowed for each in attempts.counts):
        yield "Let it import: --modules DIR."
    if "ERR_REQUESTS_LIMIT" in attempts.stops and not attempts.gaps:
        yield "Raise limits.requests."


def _is_in_memory(gap: Gap) -> bool:
    return gap.reason != "guessed" and is_within(gap.target, WORKSPACE)


def _summary(attempts: Attempts) -> Iterator[str]:
    verdicts = [_verdict(each, attempts) for each in attempts.counts]
    if any(map(attempts.follows_guess, attempts.counts)):
        yield f"{_DOUBT} It came after a made-up answer, so it may be wrong."
    if not verdicts:
        yield "Nothing outside the VM was attempted" + ("." if attempts.is_complete else " that far.")
        return
    words = ["allowed", "DENIED", *(word for word in ("unset", "missing", "unsaved") if word in verdicts)]
    yield ", ".join(f"{verdicts.count(word)} {word.lower()}" for word in words) + "."


def _verdict(attempt: Attempt, attempts: Attempts) -> str:
    if not attempt.allowed:
        return "unset" if attempt.kind == "env" else "DENIED"
    if attempt.kind != "file" or attempt.rule:
        return "allowed"
    left = Gap(reason="unsaved", kind="file", action=attempt.action, target=attempt.target)
    return "unsaved" if left in attempts.gaps else "missing"


def _table(attempts: Attempts) -> list[str]:
    rows: list[Sequence[str]] = [_HEADINGS] if attempts.counts else []
    for each, count in attempts.counts.items():
        verdict = _verdict(each, attempts) + f" {_DOUBT}" * attempts.follows_guess(each)
        cells = (verdict, each.kind, each.action, str(count), each.target, each.rule or "-")
        rows.append([inert_text(visible(cell)) for cell in cells])
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _titled(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []
