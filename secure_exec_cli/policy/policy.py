"""What a snippet may do: TOML in, frozen values out."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, Self, cast

from secure_exec_cli.limits import Limits
from secure_exec_cli.policy.load.sections.table import SECTION_HOMES, find_section

if TYPE_CHECKING:
    from secure_exec_cli.policy.load.documents import Chain
    from secure_exec_cli.policy.load.sections.commands import CommandFunctions, Servers
    from secure_exec_cli.policy.load.sections.modules import Roots
    from secure_exec_cli.policy.load.sections.tools import Tools
    from secure_exec_cli.policy.mounts import MountPolicy
    from secure_exec_cli.policy.network import NetworkPolicy
    from secure_exec_cli.policy.secrets import Secrets


_DEFAULT_LIMITS = Limits()


class Policy:
    """An immutable set of limits and grants. `Policy()` has the default limits and grants nothing."""

    _values: Mapping[str, Any]  # by section, leaving out the empty ones so that a run need not import them
    _files: tuple[str, ...]

    def __init__(self) -> None:
        self.__dict__.update(_values={}, _files=())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a TOML policy file and all that it extends. Raises `PolicyError`."""
        from secure_exec_cli.policy.load.documents import chain_from_file

        return cls._from_chain(chain_from_file(os.fspath(path)))

    @classmethod
    def from_dict(cls, mapping: Mapping[str, Any], *, base: str | os.PathLike[str] = ".") -> Self:
        """Read a policy shaped like the TOML file. Relative paths start at the folder `base`."""
        from secure_exec_cli.policy.load.documents import chain_from_mapping

        return cls._from_chain(chain_from_mapping(mapping, os.fspath(base)))

    def with_overrides(
        self,
        *,
        timeout: str | None = None,
        memory: str | None = None,
        allow_net: Iterable[str] = (),
        modules: Iterable[str] = (),
        env: Iterable[str] = (),
        mount: Iterable[str] = (),
        protect: Iterable[str] = (),
    ) -> Self:
        """A copy with the command's flags applied, each spelled as on the command line.

        Limits are replaced and grants are added. A `deny` rule still wins. `protect` names host paths
        that stay unwritable inside a writable mount, as the command's result file does.
        """
        values = dict(self._values)
        for section, flag, given in (
            ("limits", "timeout", () if timeout is None else [timeout]),
            ("limits", "memory", () if memory is None else [memory]),
            ("network", "allow_net", allow_net),
            ("env", "env", env),
            ("mounts", "mount", mount),
            ("mounts", "protect", protect),
            ("modules", "modules", modules),
        ):
            for text in [given] if isinstance(given, str) else given:
                _apply_flag(values, section, flag, text)
        return self._create(values, self._files)

    @property
    def limits(self) -> Limits:
        return self._values["limits"].limits if "limits" in self._values else _DEFAULT_LIMITS

    @property
    def network(self) -> "NetworkPolicy":
        return cast("NetworkPolicy", self._get("network"))

    @property
    def module_roots(self) -> "Roots":
        return self._entries("modules")

    @property
    def mounts(self) -> "MountPolicy":
        return cast("MountPolicy", self._get("mounts"))

    @property
    def secrets(self) -> "Secrets":
        """Where each secret comes from and may go. Only a run reads the values."""
        return self._entries("secrets")

    @property
    def functions(self) -> "CommandFunctions":
        return self._entries("functions")

    @property
    def mcp(self) -> "Servers":
        return self._entries("mcp")

    @property
    def tools(self) -> "Tools":
        return self._entries("tools")

    @property
    def files(self) -> tuple[str, ...]:
        """The absolute paths, with links resolved, of the policy file and then all that it extends."""
        return self._files

    def environment(self) -> dict[str, str]:
        """What a snippet that started now would see as `process.env`."""
        placeholders = {secret.name: secret.placeholder for secret in self.secrets}
        if "env" not in self._values:
            return placeholders
        from secure_exec_cli.policy.load.sections.env import resolve

        return resolve(self._values["env"]) | placeholders

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("Policy is read-only; use with_overrides() to get a changed copy")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("Policy is read-only")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and (self._values, self._files) == (other._values, other._files)

    def __hash__(self) -> int:
        return hash((self.limits, self._files))

    def __repr__(self) -> str:
        # Only the origin: the values of [env] do not belong in a log.
        return f"<Policy from {', '.join(self._files)}>" if self._files else "<Policy>"

    @classmethod
    def _from_chain(cls, chain: "Chain") -> Self:
        from secure_exec_cli.policy.mounts import MountPolicy, TrustedPath

        values: dict[str, Any] = {}
        trusted = [TrustedPath(path, "a policy file") for path in chain.named_files]
        for document in chain.documents:
            for name in filter(document.__contains__, SECTION_HOMES):
                section = find_section(name)
                values[name] = section.read(document[name], values.get(name, section.empty))
                trusted += section.trusted(document[name])
        if programs := (*values.get("functions", ()), *values.get("mcp", ())):
            from secure_exec_cli.policy.load.sections.commands import trusted_paths

            trusted += trusted_paths(programs)
        values = _without_empty(values)
        if trusted:
            values["mounts"] = values.get("mounts", MountPolicy()).trusting(trusted)
        return cls._create(values, tuple(chain.files))

    @classmethod
    def _create(cls, values: Mapping[str, Any], files: tuple[str, ...]) -> Self:
        policy = cls.__new__(cls)
        policy.__dict__.update(_values=values, _files=files)
        if policy.secrets:
            from secure_exec_cli.policy.load.sections.secrets import check_not_revealed

            check_not_revealed(policy.secrets, policy._entries("env"))
        if policy.functions or policy.mcp:
            from secure_exec_cli.policy.load.sections.commands import check_consistent

            check_consistent(policy.functions, policy.mcp, policy.secrets)
        return policy

    def _get(self, section: str) -> Any:
        return self._values[section] if section in self._values else find_section(section).empty

    def _entries(self, section: str) -> tuple[Any, ...]:
        return tuple(self._values.get(section, ()))


def _apply_flag(values: dict[str, Any], name: str, flag: str, text: str) -> None:
    from secure_exec_cli.policy.load.field import Field

    section = find_section(name)
    field = Field(text, origin="--" + flag.replace("_", "-"), folder=os.curdir)
    values[name] = section.flags[flag](field, values.get(name, section.empty))
    if values[name] == section.empty:
        del values[name]


def _without_empty(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value != find_section(name).empty}
