"""The hatchling hook that runs the build for every wheel."""

import os
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class EngineBuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            return
        if sys.platform not in ("linux", "darwin"):
            raise RuntimeError(f"secure-exec supports Linux and macOS, not {sys.platform}")
        sys.path.insert(0, os.fspath(self.root))
        from builder.build import build
        from builder.wheel_tag import platform_tag

        build()
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag()}"
