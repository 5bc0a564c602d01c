"""What a dry run attempted, for tests that need no run."""

from secure_exec_cli import Result, Usage
from secure_exec_cli.advice.attempts import Attempts


def dry_result(access, **fields):
    usage = Usage(wall_ms=0, cpu_ms=0, peak_memory_bytes=0)
    return Result(outcome="succeeded", exit_code=0, usage=usage, dry_run=True, access=tuple(access), **fields)


def attempts_of(access, **fields):
    return Attempts.of(dry_result(access, **fields).to_dict())
