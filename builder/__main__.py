"""For development.

python -m builder               build in place
python -m builder lint          check the guest
python -m builder diff          print what the edits change in QuickJS
python -m builder plain FOLDER  copy the built package into FOLDER, with an engine that has no fast paths
"""

import sys
from pathlib import Path

from builder import engine, guest
from builder.build import build, build_plain_copy
from builder.cache import BuildError

try:
    match sys.argv[1:]:
        case []:
            build()
        case ["lint"]:
            guest.lint()
        case ["diff"]:
            sys.stdout.write(engine.diff())
        case ["plain", folder]:
            build_plain_copy(Path(folder))
        case _:
            sys.exit(__doc__)
except BuildError as error:
    sys.exit(str(error))
