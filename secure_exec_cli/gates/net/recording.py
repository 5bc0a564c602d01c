"""A real request that is also written in the journal, hop by hop, as the snippet saw it."""

from collections.abc import Callable
from functools import cached_property, partial

from secure_exec_cli.errors import AccessDenied, OpError
from secure_exec_cli.gates.net import messages
from secure_exec_cli.gates.net.codings import MAX_CODINGS, can_decode, decoded
from secure_exec_cli.gates.net.exchange import Exchange
from secure_exec_cli.gates.net.messages import HttpRequest, ResponseHead
from secure_exec_cli.gates.net.ops import NetworkGate
from secure_exec_cli.ops.answers import Answer, Question, Rejection
from secure_exec_cli.ops.journal import MAX_ANSWER_BYTES, Effect, Journal


class RecordingExchange(Exchange):
    _effect: Effect | None = None  # until no more of its body can be kept
    _codings: list[str]  # which the snippet undoes itself, though the journal holds bodies without them
    _packed: bytearray

    @cached_property
    def _journal(self) -> Journal:
        return self._run.get(Journal)

    def _prepare(self, request: HttpRequest) -> Callable[[], ResponseHead]:
        send = super()._prepare(request)
        return partial(self._send_recorded, send, self._journal.begin(question_of(request)), request)

    def _send_recorded(
        self, send: Callable[[], ResponseHead], effect: Effect, request: HttpRequest
    ) -> ResponseHead:
        try:
            head = send()
        except OpError as error:
            if not (isinstance(error, AccessDenied) or self._is_aborted):  # neither is the server's answer
                self._journal.finish(effect, Answer.failing(Rejection.of(error)))
            raise
        answer = Answer(bytearray(), head["headers"], head["status"], head["statusText"], not head["hasBody"])
        self._journal.finish(effect, answer)
        codings = [] if request.decompress else messages.options(answer.headers, "content-encoding")
        self._effect, self._codings, self._packed = effect, codings * can_decode(codings), bytearray()
        return head

    def _read_chunk(self) -> bytes:
        chunk = super()._read_chunk()
        if not self._codings:
            self._keep(chunk)
        elif not chunk:
            self._keep_unpacked()
        elif len(self._packed) <= MAX_ANSWER_BYTES:
            self._holding.resize("record", len(self._packed) + len(chunk))
            self._packed += chunk
        return chunk

    def _keep(self, chunk: bytes) -> None:
        if self._effect and not self._journal.extend(self._effect, chunk):
            self._effect = None

    def _keep_unpacked(self) -> None:
        packed, self._packed = bytes(self._packed), bytearray()
        if len(self._codings) > MAX_CODINGS or len(packed) > MAX_ANSWER_BYTES:
            return
        pieces = iter([packed] if packed else [])
        for coding in reversed(self._codings):
            pieces = decoded(pieces, coding, lambda _: self._run.budget.check())
        try:
            while self._effect and (piece := next(pieces, b"")):
                self._keep(piece)
        except OpError:  # the snippet will find out for itself
            return
        self._keep(b"")


class RecordingNetworkGate(NetworkGate):
    _exchange_class = RecordingExchange


def question_of(request: HttpRequest) -> Question:
    return Question(request.method.upper(), request.url.href, request.body or b"", request.headers)
