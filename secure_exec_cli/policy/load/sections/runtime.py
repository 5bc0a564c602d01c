"""`[runtime]`: how a snippet is run, rather than what it may reach."""

from secure_exec_cli.policy.load.field import Field, Section
from secure_exec_cli.policy.policy import ISOLATIONS, RuntimeSettings

# The reader of each key, which is also a field of `RuntimeSettings`.
_READERS = {"isolation": lambda field: field.choice(ISOLATIONS)}


def _read(section: Field, settings: RuntimeSettings) -> RuntimeSettings:
    return settings._replace(**{key: _READERS[key](field) for key, field in section.table(_READERS).items()})


def _write(settings: RuntimeSettings) -> dict[str, object]:
    return {key: value for key, value in settings._asdict().items() if value is not None}


SECTION = Section(keys=tuple(_READERS), empty=RuntimeSettings(), read=_read, write=_write)
