"""A policy that allows what a dry run attempted, as commented TOML.

A line that starts with `## ` is a remark, and one that starts with `# ` is a grant that is switched off.
The snippet chose the targets, so its text appears only through `toml`.
"""

from secure_exec_cli.advice.suggestion.document import suggest_policy, write_suggestion

__all__ = ["suggest_policy", "write_suggestion"]
