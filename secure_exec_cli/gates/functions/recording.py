"""A real call that is also written in the journal, with the answer that the snippet got."""

from secure_exec_cli.errors import OpError
from secure_exec_cli.gates.functions.call import Call
from secure_exec_cli.gates.functions.gate import FunctionGate
from secure_exec_cli.gates.functions.interface import HostFunction
from secure_exec_cli.ops.answers import Answer, Question, Rejection
from secure_exec_cli.ops.journal import Journal


class RecordingFunctionGate(FunctionGate):
    def _begin(self, function: HostFunction, call: Call, arguments: object, input_json: str) -> None:
        journal = self.run.get(Journal)
        effect = journal.begin(Question.of_call(call.name, input_json))

        def keep(answer: str | OpError) -> None:
            if isinstance(answer, OpError):
                journal.finish(effect, Answer.failing(Rejection.of(answer)))
            else:
                journal.finish(
                    effect, Answer(bytearray(answer, errors="surrogatepass", encoding="utf-8"), [])
                )

        call.on_answer = keep
        super()._begin(function, call, arguments, input_json)
