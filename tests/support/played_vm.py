"""For a test that replaces `vm.Instance.call`, and so plays a VM that has been taken over."""

import json

import pytest

from secure_exec_cli.boundary import wire
from secure_exec_cli.errors import OpError

PLAYS_THE_VM = pytest.mark.isolation("none")


class Host:
    """What a VM can call, computing ops included, in values where the VM has parts."""

    def __init__(self, host):
        self._host = host

    def call_op(self, name, arguments):
        answer = kind, _, data = self._host.answer([*map(_to_part, (name, *arguments))])
        if kind == wire.FAILURE:
            fields = json.loads(data)
            raise OpError(fields.pop("code"), fields.pop("message"), **fields)
        return json.loads(data) if kind == wire.JSON else wire.decode([answer], int)[0]


def _to_part(value):
    is_inexact = type(value) is int and abs(value) > wire.LARGEST_EXACT  # only JSON can spell it
    return (wire.JSON, 0, b"%d" % value) if is_inexact else wire.encode(value)
