"""`python -m secure_exec_cli` is the `secure-exec` command."""

import contextlib
import os
import sys

from secure_exec_cli.cli.start import main

if __name__ == "__main__":
    # `python -m` looks for modules in the working folder first, and a snippet may be able to write there.
    with contextlib.suppress(OSError):
        if not sys.flags.safe_path and os.path.samefile(sys.path[0], os.curdir):
            del sys.path[0]
    main()
