"""A job's own limits, which may only be lower than its policy's."""

import json

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.policy.load.sections.limits import write_limit
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.raised_limits import raised_limits


def with_lower_limits(policy: Policy, limits_json: str) -> Policy:
    """Raises `PolicyError`."""
    lowered = policy._with_limits(json.loads(limits_json))
    for key, most, wanted in raised_limits(policy, lowered):
        raise PolicyError(
            f"limits.{key}: a job can only lower a limit. It asks for {write_limit(key, wanted)}, "
            f"and the policy allows {write_limit(key, most)}"
        )
    return lowered
