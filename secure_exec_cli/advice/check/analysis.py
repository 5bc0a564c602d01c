"""Syntax, imports and URLs. guest/analysis parses the source, and these ops judge what it reports.

Imports go to the ops that a run uses, and URLs to the network policy. No name is looked up.
"""

import os
import re
from contextlib import suppress

from secure_exec_cli.advice.check.inspection import Inspection, InspectionOps
from secure_exec_cli.advice.check.suites import is_test_file
from secure_exec_cli.compiler.compile import compile_source
from secure_exec_cli.errors import SourceSyntaxError, UsageError
from secure_exec_cli.gates.basics.sources import Sources
from secure_exec_cli.gates.modules.gate import ModuleGate
from secure_exec_cli.gates.modules.tree import LONGEST_PATH
from secure_exec_cli.policy.network import NetworkPolicy
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.policy import Policy
from secure_exec_cli.policy.urls import Url, parse_url
from secure_exec_cli.runtime.request import RunRequest, read_source

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_HTTP = re.compile(r"[\0- ]*https?:", re.IGNORECASE)
_CODE = re.compile(r"ERR_[A-Z_]{1,60}|NOTE_COMPUTED_(?:IMPORT|URL)")
_LONGEST_URL = 1 << 16
_LONGEST_METHOD = 64
_LONGEST_MESSAGE = 1000
_COMPUTED_REQUEST = "This request's {} is computed: use run --dry-run to see if the policy allows it"


class Analysis(Inspection):
    image = "runtime"
    ops = InspectionOps("module.code", "module.resolve", "url.parse", "url.update")
    source = ""  # empty until it has been read
    _is_compiled = False

    def __init__(self, request: RunRequest, policy: Policy) -> None:
        host_path = os.fspath(request.source) if isinstance(request.source, os.PathLike) else None
        super().__init__(policy, request.filename, host_path)
        self._request = request
        self.literal_urls: set[str] = set()

    @property
    def is_parsed(self) -> bool:
        """Whether it has no syntax error, and no limit was reached."""
        is_wrong = any(each.code == "ERR_SYNTAX" for each in self.found)
        return self._is_compiled and not is_wrong and not self.budget.stopped

    def prepare(self) -> bool:
        self.source = read_source(self._request, self.budget)
        try:
            self._program = compile_source(
                self.source, self.filename, self.budget, language=self._request.language
            )
            self.get(ModuleGate).add_entry(self._program)
            self._is_compiled = True
        except SourceSyntaxError as error:
            self.add(error.code, error.message, (error.line, error.column))
        except UsageError as error:
            self.add("ERR_INVALID_PACKAGE_CONFIG", str(error))
        return self._is_compiled

    @ops.op("process.start")
    def _start(self) -> str:
        return "check"

    @ops.op("check.entry")
    def _entry(self) -> tuple[str, str, bool]:
        return self.get(Sources).entry_path, self._program.format, is_test_file(self.filename, self.source)

    @ops.op("check.syntax_error")
    def _syntax_error(self, message: str, line: int, byte_column: int) -> None:
        sources = self.get(Sources)
        position = sources.original_position(sources.entry_path, max(line, 1), max(byte_column, 1))
        self.add("ERR_SYNTAX", message[:_LONGEST_MESSAGE], position)

    @ops.op("check.importable")
    def _importable(self, path: str) -> None:
        self.get(ModuleGate).check_importable(path[-LONGEST_PATH:], "import")

    @ops.op("check.request")
    def _judge_request(self, offset: int, url: str | None, method: str | None, is_sent: bool) -> None:
        """A URL that is only constructed matters only if it is denied."""
        if is_sent and url:
            with suppress(ValueError):
                self.literal_urls.add(parse_url(url)._replace(query="").href)
        verdict = _verdict(self.policy.network, url, method)
        if verdict and (is_sent or verdict[0] == "ERR_ACCESS_DENIED"):
            self._add_at(offset, *verdict)

    @ops.op("check.finding")
    def _add_at(self, offset: int, code: str, message: str) -> None:
        """`offset` counts UTF-16 units of the compiled code."""
        text = self._program.code_text
        line, column = text.position(text.offset_of_unit(offset))
        position = self._program.original_position(line, column, self.budget.check_progress)
        self.add(code if _CODE.fullmatch(code) else "ERR_UNSUPPORTED", message[:_LONGEST_MESSAGE], position)


def _verdict(network: NetworkPolicy, url: str | None, method: str | None) -> tuple[str, str] | None:
    """A code and a message. `None` is what only a run can tell: with no method, every one must be denied."""
    if url is None or len(url) > _LONGEST_URL:
        return "NOTE_COMPUTED_URL", _COMPUTED_REQUEST.format("URL")
    if not _HTTP.match(url):
        return None
    try:
        parsed = parse_url(url)
    except ValueError as error:
        return "ERR_INVALID_URL", f"No request can be sent to this URL: {error}"
    named = (each for rule in network.allow for each in rule.methods or ())
    methods = [method[:_LONGEST_METHOD].upper()] if method else [*_METHODS, *named]
    denials = [_denial(network, each, parsed) for each in methods]
    if all(denials):
        return "ERR_ACCESS_DENIED", denials[0]
    return ("NOTE_COMPUTED_URL", _COMPUTED_REQUEST.format("method")) if any(denials) else None


def _denial(network: NetworkPolicy, method: str, url: Url) -> str:
    try:
        checked = network.check_url(method, url)
        if url.is_address:
            network.check_addresses(checked, [url.host])
    except NetworkDenied as denied:
        return denied.message
    return ""
