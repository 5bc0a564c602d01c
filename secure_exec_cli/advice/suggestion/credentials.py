"""The values that must not get into a suggestion, which is meant to be committed."""

import os
import re

from secure_exec_cli.advice.risks import is_credential_name
from secure_exec_cli.advice.suggestion.patterns import is_id
from secure_exec_cli.gates.basics.vault import readable_values
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.secrets import Secret

_SHORTEST_SOUGHT = 8  # a shorter value may be in any text by chance
_CREDENTIAL_VALUE = re.compile(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xox[a-z]-"
    r"|sk-|[sr]k_(?:live|test)_|AKIA|ASIA|AIza|eyJ)[\w-]{8}"
    r"|://[^/@\s]*:[^/@\s]+@|^(?:Bearer|Basic) \S+$|PRIVATE KEY-----"
    r"|(?i:\b(?:password|token|api_?key)=[^&;\s])"
)


class Credentials:
    def __init__(self, policy: Policy) -> None:
        known = readable_values(policy.secrets)
        self._secrets = {known[secret.name]: secret for secret in policy.secrets if secret.name in known}
        given = [(name, value or os.environ.get(name, "")) for name, value in policy._entries("env")]
        values = {*self._secrets, *(value for name, value in given if self.is_one(name, value))}
        self._sought = [value for value in values if len(value) >= _SHORTEST_SOUGHT]

    def is_one(self, name: str, value: str) -> bool:
        if self.secret_in(value) or _CREDENTIAL_VALUE.search(value):
            return True
        is_setting = value in ("", "true", "false") or (value.isdigit() and "tokens" in name.lower())
        return is_credential_name(name) and not is_setting

    def secret_in(self, text: str) -> Secret | None:
        for value, secret in self._secrets.items():
            if value == text or (len(value) >= _SHORTEST_SOUGHT and value in text):
                return secret
        return None

    def are_in(self, text: str) -> bool:
        return any(value in text for value in self._sought)

    def are_shown_by(self, segment: str) -> bool:
        """Whether a segment of a path holds one, or is the secret part of one, as in a webhook's URL."""
        is_part = len(segment) >= _SHORTEST_SOUGHT and any(segment in value for value in self._sought)
        return self.are_in(segment) or (is_part and (is_id(segment) or len(segment) >= 2 * _SHORTEST_SOUGHT))
