"""Running a policy's `[[tests]]`."""

from collections.abc import Iterable
from typing import NamedTuple

from secure_exec_cli.advice.describe import PolicySource, to_policy
from secure_exec_cli.advice.idle_gates import Explanation
from secure_exec_cli.advice.verdicts import Gates
from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.expectations import Expectation, Probe
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.urls import parse_url
from secure_exec_cli.wording import quote


class PolicyTestResult(NamedTuple):
    test: Expectation
    answer: Explanation
    doubt: str | None  # why a test that holds may do so by a slip

    @property
    def holds(self) -> bool:
        return self.answer.allowed == (self.test.expected == "allow")

    @property
    def failure(self) -> str:
        verdicts = "denied, but is allowed" if self.answer.allowed else "allowed, but is denied"
        return f"{self.test.probe.text} should be {verdicts}. {self.answer.reason}"


def verify_policy(policy: PolicySource) -> list[str]:
    """A message for each of the `[[tests]]` that does not hold. Raises `PolicyError` if there are none."""
    results = run_policy_tests(to_policy("policy", policy))
    return [f"{result.test.origin}: {result.failure}" for result in results if not result.holds]


def run_policy_tests(policy: Policy, name: str = "The policy") -> list[PolicyTestResult]:
    if not (tests := policy._entries("tests")):
        raise PolicyError(f'{name} has no tests. Add [[tests]] with allow or deny, as in deny = ["env HOME"]')
    with Gates(policy) as gates:
        answers = [gates.explain(test.probe) for test in tests]
    # A slip under `allow` fails, so the names there are right.
    known = {*_granted_names(policy), *(_name_in(test.probe) for test in tests if test.expected == "allow")}
    return [
        PolicyTestResult(test, answer, _doubt(test, known))
        for test, answer in zip(tests, answers, strict=True)
    ]


def _doubt(test: Expectation, known: set[tuple[str, str]]) -> str | None:
    """What the policy never names is denied, whether it is a stranger or a slip for a name that it has."""
    kind, name = _name_in(test.probe)
    if (kind, name) in known:
        return None
    match = min((other for of, other in known if of == kind and _is_slip(name, other)), default=None)
    return match and f"the policy never names {quote(name)}. Did you mean {quote(match)}?"


def _is_slip(one: str, other: str) -> bool:
    """Whether they differ only in case, in two swapped letters, or in one that is left out."""
    if abs(len(one) - len(other)) > 1:
        return False
    short, long = sorted((one.lower(), other.lower()), key=len)
    same = next((at for at, char in enumerate(short) if char != long[at]), len(short))
    short, long = short[same:], long[same:]
    is_swap = long[:2].isalpha() and short == long[1::-1] + long[2:]
    return short == long or is_swap or (long[0].isalpha() and short == long[1:])


def _name_in(probe: Probe) -> tuple[str, str]:
    if probe.is_request:
        return "host", parse_url(probe.target).host
    if probe.action in ("read", "write"):
        return "folder", _top_folder(probe.target)
    return probe.action, probe.target


def _granted_names(policy: Policy) -> Iterable[tuple[str, str]]:
    yield from (("host", rule.host) for rule in (*policy.network.allow, *policy.network.deny))
    yield from (("folder", _top_folder(folder)) for folder in policy.mounts.fixed_folders())
    yield from (("call", f"{each.collection}.{each.name}") for each in policy.functions)
    yield from (("call", f"{server.name}.{tool}") for server in policy.mcp for tool in server.tools)
    yield from (("env", name) for name, _ in policy._entries("env"))
    yield from (("run", tool.name) for tool in policy.tools)


def _top_folder(path: str) -> str:
    return "/" + path.split("/")[1]
