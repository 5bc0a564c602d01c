"""What every function may assume of its input. Our guest code sends nothing else, but may be replaced."""

from secure_exec_cli.errors import OpError
from secure_exec_cli.system.strict_json import read_json


def check_well_formed(target: str, input_json: str) -> None:
    """A second line would be a second request to a command, and NaN passes a test like `amount > most`."""
    try:
        if "\n" not in input_json and "\r" not in input_json and type(read_json(input_json)) is dict:
            return
    except ValueError:
        pass
    message = f"Invalid input for {target}: it must be one line of JSON: an object, with finite numbers"
    raise OpError("ERR_INVALID_ARG_VALUE", message, name="TypeError")
