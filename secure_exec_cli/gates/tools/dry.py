"""Tools in a dry run. A granted one really runs, since it reaches the outside only through the file gate."""

import os

from secure_exec_cli.gates.tools.gate import ToolGate
from secure_exec_cli.ops.journal import Journal
from secure_exec_cli.policy.grants import Tool


class DryToolGate(ToolGate):
    def _grant(self, name: str) -> Tool | None:
        """One that is denied, or is not on this machine, seems to start, and exits at once with code 0."""
        tool = super()._grant(name)
        if tool and os.path.exists(tool.wasm):
            return tool
        self.run.get(Journal).add_gap("guessed", "tool", "run", name)
        return None

    def _deny(self, name: str) -> None:
        pass
