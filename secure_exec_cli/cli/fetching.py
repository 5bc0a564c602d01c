"""Fetching a command's packages before its runs start, while Ctrl-C still ends the process."""

import os

from secure_exec_cli import Policy
from secure_exec_cli.cli.report import print_lines
from secure_exec_cli.cli.streams import STDERR
from secure_exec_cli.packages.provide import provide_packages


def fetch_packages(policy: Policy) -> None:
    provide_packages(policy, announce=announce)


def announce(line: str) -> None:
    if os.isatty(STDERR):
        print_lines([f"secure-exec: {line}"])
