"""The URLs that a source spells out, which therefore cannot have been built from a made-up answer."""

from secure_exec_cli.advice.check.analysis import Analysis
from secure_exec_cli.errors import UsageError
from secure_exec_cli.isolation.backend import Backend
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.runtime.request import RunRequest


def literal_urls(request: RunRequest, policy: Policy, backend: Backend) -> frozenset[str]:
    """The origin and path of each request that builds both from literals and constants alone.

    Empty if the source cannot be read or parsed.
    """
    analysis = Analysis(request, policy, backend)
    try:
        analysis.inspect(None)
    except UsageError:
        return frozenset()
    return frozenset(analysis.literal_urls if analysis.is_parsed else ())
