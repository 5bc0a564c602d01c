"""Which limits one policy raises above those of another."""

from collections.abc import Iterator

from secure_exec_cli.policy.policy import Policy


def raised_limits(before: Policy, after: Policy) -> Iterator[tuple[str, float | None, float | None]]:
    """Each key, with its old and new value. `package_source` is left out if it only rose with `source`."""
    for key, old, new in zip(after.limits._fields, before.limits, after.limits, strict=True):
        if is_raised(old, new):
            yield key, old, new
    old, new = before._package_source, after._package_source
    if is_raised(old, new) and not (new == after.limits.source and is_raised(before.limits.source, new)):
        yield "package_source", old, new


def is_raised(old: float | None, new: float | None) -> bool:
    return old is not None and (new is None or new > old)
