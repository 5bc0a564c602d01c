"""A request in a dry run. Each hop meets the gate as any other does, and is then answered from here.

The answer is one that the user gave, or else a real one under --live-reads, or else made up.
"""

from collections.abc import Callable
from functools import cached_property, partial

from secure_exec_cli.errors import AccessDenied
from secure_exec_cli.gates.basics.vault import Vault
from secure_exec_cli.gates.net import messages
from secure_exec_cli.gates.net.codings import can_decode
from secure_exec_cli.gates.net.exchange import Exchange
from secure_exec_cli.gates.net.messages import HttpRequest, ResponseHead
from secure_exec_cli.gates.net.ops import NetworkGate
from secure_exec_cli.gates.net.recording import question_of
from secure_exec_cli.ops.answers import Answer, Question
from secure_exec_cli.ops.journal import Journal
from secure_exec_cli.policy.network import CheckedUrl
from secure_exec_cli.policy.network_denials import NetworkDenied
from secure_exec_cli.policy.urls import Url

_READS = {"GET", "HEAD"}
_REFUSALS = (401, 403, 429)
_CONDITIONS = ("if-none-match", "if-modified-since")
_MADE_UP = Answer(bytearray(b"{}"), [("content-type", "application/json"), ("content-length", "2")])
_PIECE_BYTES = 256 << 10


class DryExchange(Exchange):
    _unread: memoryview | None = None  # of an answer that no connection brings
    _lacking: Question | None = None  # if the answer lacks the rest of its body

    @cached_property
    def _journal(self) -> Journal:
        return self._run.get(Journal)

    def _prepare(self, request: HttpRequest) -> Callable[[], ResponseHead]:
        checked = self._judge(request)
        question = question_of(request)
        self._unread = self._lacking = None
        answer = self._journal.take_answer(question)
        if answer is None and checked and self._may_send(checked, request):
            return partial(self._read_live, checked, request)
        self.log_allowed()
        if answer is None:
            self._journal.note_near_miss(question)
        return partial(self._replay, answer or _MADE_UP, request)

    def _conclude(self, url: Url, head: ResponseHead) -> ResponseHead:
        if head["status"] in _REFUSALS:
            self._journal.note(
                f"{url.href} answered {head['status']}, so the snippet may have skipped its work."
            )
        return super()._conclude(url, head)

    def _judge(self, request: HttpRequest) -> CheckedUrl | None:
        try:
            return self._admit(request)
        except AccessDenied as denial:
            if not isinstance(denial, NetworkDenied):  # only its secret was denied; list the request too
                self._unlogged = self._run.policy.network.check_url(request.method, request.url)
            self._carried = {}
            self._run.budget.charge("requests", 1)  # as it would be, once allowed
            return None

    def _may_send(self, checked: CheckedUrl, request: HttpRequest) -> bool:
        """The rules have a method for each that a server may obey. With a body, it may obey `_method`."""
        if not (self._journal.sends_reads and _READS.issuperset(checked.rules) and not request.body):
            return False
        values = self._run.get(Vault).values
        lacking = [secret.name for secret in self._carried if secret.name not in values]
        for name in lacking:
            self._journal.note(f"The secret {name} has no usable value here, so no read with it was sent.")
        return not lacking

    def _read_live(self, checked: CheckedUrl, request: HttpRequest) -> ResponseHead:
        try:
            return self._send_hop(checked, request)
        except AccessDenied:  # by its addresses
            self._drop_connection()
            return self._replay(_MADE_UP, request)

    def _replay(self, answer: Answer, request: HttpRequest) -> ResponseHead:
        if answer.rejection:
            raise answer.rejection.to_error()
        is_from_cache = answer.status == 304 and (answer.body or not answer.is_whole)  # of a browser
        if is_from_cache and messages.without(request.headers, _CONDITIONS) == request.headers:
            answer = answer._replace(status=200, reason="OK")
        has_body = request.method.upper() != "HEAD" and answer.status not in (204, 304)
        self._unread = memoryview(answer.body if answer.is_whole else answer.body or _MADE_UP.body)
        self._lacking = None if answer.is_whole else question_of(request)
        self._is_searchable = True
        self._redactor = None if answer is _MADE_UP else self._secrets.redactor_for_all()
        hide = self._redactor.redact_text if self._redactor else str
        return ResponseHead(
            url=request.url.href,
            redirected=False,
            version="1.1",
            status=answer.status,
            statusText=hide(answer.reason),
            headers=[(hide(name), hide(value)) for name, value in _headers_of(answer, request)],
            hasBody=has_body,
            isMadeUp=answer is _MADE_UP,
        )

    def _read_piece(self) -> bytes:
        if self._unread is None:
            return super()._read_piece()
        is_made_up = not self._unread or self._unread.obj is _MADE_UP.body
        if is_made_up and self._lacking:
            action, target, *_ = self._lacking
            self._journal.add_gap("guessed", "net", action, target)
            self._journal.note(f"The recorded answer to {action} {target} lacks its body, or the end of it.")
        piece, self._unread = self._unread[:_PIECE_BYTES], self._unread[_PIECE_BYTES:]
        return bytes(piece)


class DryNetworkGate(NetworkGate):
    _exchange_class = DryExchange


def _headers_of(answer: Answer, request: HttpRequest) -> messages.Headers:
    """The body is already decoded. `fetch` shows the headers as they came, but `node:http` obeys them."""
    if not request.decompress and can_decode(messages.options(answer.headers, "content-encoding")):
        return messages.without(answer.headers, ("content-encoding", "content-length"))
    return answer.headers
