"""Intl's data, which stays outside the snapshot until a snippet needs it."""

import os
import re

from secure_exec_cli.ops.context import RunContext
from secure_exec_cli.ops.table import op
from secure_exec_cli.system.assets import BUILT

_NAME = re.compile(r"[A-Za-z0-9_+-]{1,64}")


@op("intl.load")
def load(run: RunContext, service: str, name: str) -> str | None:
    """The JSON that the build recorded for a service under this name, if there is any."""
    if not (_NAME.fullmatch(service) and _NAME.fullmatch(name)):
        return None
    try:
        with open(os.path.join(BUILT, "intl", service, f"{name}.json"), encoding="utf-8") as file:
            return file.read()
    except FileNotFoundError:
        return None
