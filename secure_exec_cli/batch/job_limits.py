"""A job's own limits, which may only be lower than its policy's."""

import json

from secure_exec_cli.errors import PolicyError
from secure_exec_cli.limits import LIMITS
from secure_exec_cli.policy.load.sections.limits import write_limit
from secure_exec_cli.policy.policy import Policy


def with_lower_limits(policy: Policy, limits_json: str) -> Policy:
    """Raises `PolicyError`."""
    lowered = policy._with_limits(json.loads(limits_json))
    for key, most, wanted in zip(LIMITS, policy.limits, lowered.limits, strict=True):
        if most is not None and (wanted is None or wanted > most):
            raise PolicyError(
                f"limits.{key}: a job can only lower a limit. It asks for {write_limit(key, wanted)}, "
                f"and the policy allows {write_limit(key, most)}"
            )
    return lowered
