"""A deadline that falls before its snippet has started tests nothing."""

from secure_exec_cli import Policy, Sandbox

STARTED = "console.log('started');"


def run_past_limit(code, key="timeout", limits=None, functions=None, **options):
    """Evaluate JavaScript under a short time limit, lengthened until the snippet has started within it."""
    for milliseconds in (50, 200, 1000, 5000, 20_000):
        policy = Policy.from_dict({"limits": {key: f"{milliseconds}ms", **(limits or {})}})
        result = Sandbox(policy, functions=functions).evaluate(STARTED + code, language="js", **options)
        if result.stdout.startswith("started\n"):
            return result
    raise AssertionError(f"The snippet never started: {result.error}")
