"""Tools in a dry run. A granted one really runs, since it reaches the outside only through the file gate."""

from secure_exec_cli.gates.tools.gate import ToolGate


class DryToolGate(ToolGate):
    def _deny(self, name: str) -> None:
        """It seems to start, and exits at once with code 0."""
