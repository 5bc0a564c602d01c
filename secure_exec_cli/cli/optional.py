"""The parts of a command that only some uses need. Each is imported on first use, for a quick start."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from secure_exec_cli.cli.app import make_app as make_app
    from secure_exec_cli.cli.asking import Interview as Interview
    from secure_exec_cli.cli.dry_report import DryReport as DryReport
    from secure_exec_cli.cli.fetching import fetch_packages as fetch_packages
    from secure_exec_cli.cli.function_files import load_function_files as load_function_files
    from secure_exec_cli.cli.inputs import load_inputs as load_inputs
    from secure_exec_cli.cli.saved_files import FileSaver as FileSaver
    from secure_exec_cli.cli.saved_files import describe_lost_files as describe_lost_files
    from secure_exec_cli.cli.written_files import check_files_of_run as check_files_of_run
else:
    _HOMES = {
        "make_app": "app",
        "Interview": "asking",
        "DryReport": "dry_report",
        "fetch_packages": "fetching",
        "load_function_files": "function_files",
        "load_inputs": "inputs",
        "FileSaver": "saved_files",
        "describe_lost_files": "saved_files",
        "check_files_of_run": "written_files",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(__import__(f"{__package__}.{_HOMES[name]}", fromlist=[name]), name)
