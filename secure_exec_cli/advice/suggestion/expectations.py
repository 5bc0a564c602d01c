"""`[[tests]]`: the user's own, as far as they fit the suggested policy."""

from collections.abc import Iterator

from secure_exec_cli.advice.policy_tests import run_policy_tests
from secure_exec_cli.advice.toml_text import array, toml
from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.expectations import Expectation
from secure_exec_cli.policy.load.sections.tests import SECTION
from secure_exec_cli.policy.policy import Policy


def expectation_lines(tests: tuple[Expectation, ...], suggested: Policy) -> Iterator[str]:
    """A broken `deny` test stays, to fail. A broken `allow` test is only about a grant that was not used."""
    fits = {test: _fits(test, suggested) for test in tests}
    fitting = tuple(test for test in fits if fits[test])
    results = run_policy_tests(suggested._with_values(tests=fitting)) if fitting else []
    lists: dict[str, list[str]] = {"allow": [], "deny": []}
    left_out = [test for test in fits if not fits[test]]
    for result in results:
        if result.holds or result.test.expected == "deny":
            warning = ["  ## Warning: this file allows it, so this test fails."] * (not result.holds)
            lists[result.test.expected] += [*warning, f"  {toml(result.test.probe.text)},"]
        else:
            left_out.append(result.test)
    if any(lists.values()):
        yield "[[tests]]"
        for key, lines in lists.items():
            yield from array(key, lines)
    if left_out:
        yield "## These tests are left out, since they are about grants that were not used:"
        yield from (f"##   {test.expected} {toml(test.probe.text)}" for test in left_out)


def _fits(test: Expectation, policy: Policy) -> bool:
    """Whether the policy still has the secret and the method that it names."""
    try:
        SECTION.check((test,), policy._values)
    except PolicyError:
        return False
    return True
