"""The host programs that a policy lets a snippet call. Nothing here starts one."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from secure_exec_cli.policy.grants import Variable, Variables
from secure_exec_cli.policy.secrets import Secrets

TOOL_NAME = r"[A-Za-z0-9_./:-]{1,128}"
INHERITED = ("HOME", "LANG", "LC_ALL", "LOGNAME", "TMPDIR", "USER")


class Command(NamedTuple):
    argv: tuple[str, ...]  # the first is an absolute path, or a name to look up on PATH
    cwd: str
    env: Variables = ()
    timeout_s: float | None = None  # for one call

    @property
    def variables(self) -> Variables:
        """A few harmless variables of the host, and those that the entry names."""
        return (*(Variable(name, None) for name in INHERITED), *self.env)

    def environment(self, secrets: Secrets) -> dict[str, str]:
        hidden = {secret.from_env for secret in secrets}
        environment = {"PATH": os.pathsep.join(_search_path(os.environ.get("PATH", os.defpath)))}
        for name, value in self.variables:
            if value is not None:
                environment[name] = value
            elif name in os.environ and name not in hidden:
                environment[name] = os.environ[name]
        return environment

    def code_paths(self) -> Iterator[str]:
        """Wherever the program is or could come to be, and each file among its arguments."""
        program, *arguments = self.argv
        folders = [""] if os.path.isabs(program) else self.environment(())["PATH"].split(os.pathsep)
        yield from (os.path.join(self.cwd, folder, program) for folder in folders)
        for argument in arguments:
            for text in dict.fromkeys((argument, argument.partition("=")[2])):
                if os.path.isfile(path := os.path.join(self.cwd, text)):
                    yield path


class CommandFunction(NamedTuple):
    collection: str
    name: str
    command: Command
    description: str = ""

    @property
    def key(self) -> str:
        return f"functions.{self.collection}.{self.name}"


class McpServer(NamedTuple):
    name: str
    command: Command
    tools: tuple[str, ...]  # names, in which * stands for any text

    @property
    def key(self) -> str:
        return f"mcp.{self.name}"

    def rule_for(self, tool: str) -> str | None:
        """The first entry of `tools` that allows `tool`."""
        from fnmatch import fnmatchcase

        if not re.fullmatch(TOOL_NAME, tool):
            return None
        return next((pattern for pattern in self.tools if fnmatchcase(tool, pattern)), None)


def _search_path(text: str) -> list[str]:
    """A relative entry would find programs in the working folder, which a snippet may be able to write."""
    return [folder for folder in text.split(os.pathsep) if os.path.isabs(folder)] or ["/usr/bin", "/bin"]
