"""Run untrusted JavaScript and TypeScript under a policy. Only the names in `__all__` are public."""

TYPE_CHECKING = False  # importing `typing` would delay the start of the command's worker

if TYPE_CHECKING:
    from secure_exec_cli.advice.diff.changes import PolicyChange, PolicyDiff
    from secure_exec_cli.advice.diff.compare import diff_policies
    from secure_exec_cli.advice.policy_tests import verify_policy
    from secure_exec_cli.advice.risks import policy_warnings
    from secure_exec_cli.advice.suggestion import suggest_policy
    from secure_exec_cli.batch.pass_at_k import pass_at_k
    from secure_exec_cli.batch.results import CaseResult, JobResult, Mismatch
    from secure_exec_cli.cancel import Cancel
    from secure_exec_cli.errors import FunctionError, PackageError, PolicyError, SecureExecError, UsageError
    from secure_exec_cli.packages.install import install_packages
    from secure_exec_cli.policy.policy import Policy
    from secure_exec_cli.result import Access, AccessQuestion, Diagnostic, ErrorInfo, Gap, Result, Usage
    from secure_exec_cli.sandbox import Sandbox, evaluate, evaluate_async, execute, execute_async
    from secure_exec_cli.session import Session

__all__ = [
    "Access",
    "AccessQuestion",
    "Cancel",
    "CaseResult",
    "Diagnostic",
    "ErrorInfo",
    "FunctionError",
    "Gap",
    "JobResult",
    "Mismatch",
    "PackageError",
    "Policy",
    "PolicyChange",
    "PolicyDiff",
    "PolicyError",
    "Result",
    "Sandbox",
    "SecureExecError",
    "Session",
    "Usage",
    "UsageError",
    "diff_policies",
    "evaluate",
    "evaluate_async",
    "execute",
    "execute_async",
    "install_packages",
    "pass_at_k",
    "policy_warnings",
    "suggest_policy",
    "verify_policy",
]

# Each is imported on first use, so that the command can start its worker before it loads the rest.
_HOMES = {
    "advice.diff.changes": ("PolicyChange", "PolicyDiff"),
    "advice.diff.compare": ("diff_policies",),
    "advice.policy_tests": ("verify_policy",),
    "advice.risks": ("policy_warnings",),
    "advice.suggestion": ("suggest_policy",),
    "batch.pass_at_k": ("pass_at_k",),
    "batch.results": ("CaseResult", "JobResult", "Mismatch"),
    "errors": ("FunctionError", "PackageError", "PolicyError", "SecureExecError", "UsageError"),
    "packages.install": ("install_packages",),
    "policy.policy": ("Policy",),
    "result": ("Access", "AccessQuestion", "Diagnostic", "ErrorInfo", "Gap", "Result", "Usage"),
    "cancel": ("Cancel",),
    "sandbox": ("Sandbox", "evaluate", "evaluate_async", "execute", "execute_async"),
    "session": ("Session",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(__import__(f"{__name__}.{module}", fromlist=[name]), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
