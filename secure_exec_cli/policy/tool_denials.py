"""The words of a tool's denial, for a run and for `check`. Nothing here decides."""

import re

from secure_exec_cli.policy.grants import PROGRAM_NAME, tool_key
from secure_exec_cli.wording import quote


def describe_denied_tool(name: str) -> str:
    if re.fullmatch(PROGRAM_NAME, name):
        cure = f'To allow it, add [{tool_key(name)}] with wasm = "{name}.wasm" to the policy'
    else:
        cure = "Name it without a path, and add [tools.NAME] with its wasm file to the policy"
    return f"Running {quote(name)} is denied: only WebAssembly tools can run. {cure}"
