"""The public surface is a promise for ever, so it changes only together with these lists."""

import secure_exec_cli

PUBLIC = {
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
    "verify_policy",
    "suggest_policy",
}


def test_the_exported_names():
    assert sorted(secure_exec_cli.__all__) == sorted(PUBLIC)


def test_every_export_is_documented():
    assert [name for name in PUBLIC if not getattr(secure_exec_cli, name).__doc__] == []


def test_the_members_of_a_policy():
    members = {name for name in dir(secure_exec_cli.Policy) if not name.startswith("_")}
    assert members == {
        "environment",
        "files",
        "from_dict",
        "isolation",
        "limits",
        "load",
        "functions",
        "mcp",
        "module_roots",
        "secrets",
        "mounts",
        "network",
        "packages",
        "tools",
        "with_overrides",
    }
