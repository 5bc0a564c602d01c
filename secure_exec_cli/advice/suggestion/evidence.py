"""What the parts of a suggestion are written from, and how far each attempt can be believed."""

import re
from collections import defaultdict

from secure_exec_cli.advice.attempts import Attempt, Attempts
from secure_exec_cli.advice.suggestion.credentials import Credentials
from secure_exec_cli.advice.toml_text import toml_path
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.result import AccessKind

# What packages look for on any machine, and do well without.
_PROBED = re.compile(
    r"(?:NODE|NPM|YARN|DENO|BUN|JEST|VITEST|LC|TERM|XDG|OTEL|GRACEFUL|DOTENV)_.*|(?:.*_)?(?:DEBUG|LOG|COLORS?|PROXY)"
    r"|CI|CI_NAME|TERM|COLORTERM|LANG|TZ|OSTYPE|TF_BUILD|TEAMCITY_VERSION|GITHUB_ACTIONS|READABLE_STREAM",
    re.IGNORECASE,
)


def is_probe(attempt: Attempt) -> bool:
    return attempt.kind == "env" and not attempt.allowed and bool(_PROBED.fullmatch(attempt.target))


class Evidence:
    """Each part takes the attempts of its kind, and leaves those that it cannot grant."""

    def __init__(self, policy: Policy, attempts: Attempts, folder: str, literal_urls: frozenset[str]) -> None:
        self.policy = policy
        self.attempts = attempts
        self.folder = folder
        self.credentials = Credentials(policy)
        self.left: list[Attempt] = []
        self._literal_urls = literal_urls
        self._by_kind = defaultdict[AccessKind, list[Attempt]](list)
        for attempt in attempts.counts:
            self._by_kind[attempt.kind].append(attempt)
        has_unset = any(not (each.allowed or is_probe(each)) for each in self.of_kind("env"))
        self._had_every_value = attempts.is_complete and not has_unset

    def of_kind(self, kind: AccessKind) -> list[Attempt]:
        return self._by_kind[kind]

    def may_be_guessed(self, attempt: Attempt) -> bool:
        return self.attempts.follows_guess(attempt) and not self._is_literal(attempt)

    def is_broken(self, attempt: Attempt) -> bool:
        """Whether a missing value went into its target, which is then one that nobody meant."""
        if not attempt.has_hole or self._is_literal(attempt):
            return False
        # "null" is also a word, and a value that a real answer may hold. "undefined" is neither.
        has_only_null = not attempt._replace(target=attempt.target.replace("null", "word")).has_hole
        return not (has_only_null and self._had_every_value)

    def path(self, path: str) -> str:
        return toml_path(path, self.folder)

    def _is_literal(self, attempt: Attempt) -> bool:
        return attempt.kind == "net" and attempt.target.partition("?")[0] in self._literal_urls
