"""The command, from its arguments to its exit code."""

import atexit
import gc
import os
import sys
from typing import NoReturn

from secure_exec_cli.cli import launcher, optional, signals, streams
from secure_exec_cli.cli.report import print_problem
from secure_exec_cli.errors import SecureExecError, Starved
from secure_exec_cli.result import EXIT_CODES
from secure_exec_cli.system.scarcity import explain_scarcity

_EXIT_USAGE = 2
_EXIT_ERRORED = EXIT_CODES["errored"]


def main() -> NoReturn:
    signals.exit_on_signals()
    streams.fill_closed_descriptors()
    try:
        sys.exit(_dispatch(sys.argv[1:]))
    except SecureExecError as error:
        _fail(error, _EXIT_ERRORED if isinstance(error, Starved) else _EXIT_USAGE)
    except OSError as error:  # such as help that is sent to a full disk
        sys.stdout = None  # or Python would fail again, flushing it
        _fail(error, _EXIT_ERRORED)
    except (MemoryError, RuntimeError) as error:
        if message := explain_scarcity(error):
            _fail(message, _EXIT_ERRORED)
        raise
    finally:
        gc.freeze()  # collecting garbage on the way out is a tenth of a short run's time


def _dispatch(arguments: list[str]) -> int:
    if invocation := launcher.parse(arguments):
        exit_code = launcher.perform(invocation)
        if not invocation.flags.functions:  # the user's own Python is owed an ordinary exit
            _exit_at_once(exit_code)
        return exit_code

    optional.make_app(arguments)(arguments, prog_name="secure-exec")
    return 0


def _exit_at_once(exit_code: int) -> NoReturn:
    """End our children and flush, but leave the freeing of every module and object to the system."""
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(exit_code)


def _fail(error: Exception | str, exit_code: int) -> NoReturn:
    print_problem(str(error))
    sys.exit(exit_code)
