"""The guest says that it is Linux on x64, so it has that system's numbers, whichever machine built it."""

import copy
import json
import platform
import sys

import pytest

import secure_exec_cli
from builder.node_library import as_on_linux_x64, read_node


@pytest.fixture(scope="module")
def facts():
    return json.loads(read_node().read_bytes())["facts"]


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs that Node")
def test_our_table_is_what_node_has_on_linux_x64(facts):
    assert json.dumps(as_on_linux_x64(facts)) == json.dumps(facts)  # as text, since the order shows too


def test_the_numbers_of_a_mac_are_replaced(facts):
    mac = copy.deepcopy(facts)
    mac["constants"]["os"]["errno"]["EAGAIN"] = 35
    mac["constants"]["os"]["signals"] |= {"SIGUSR1": 30, "SIGINFO": 29}
    mac["constants"]["fs"] |= {"O_CREAT": 512, "O_SYMLINK": 2097152}
    del mac["constants"]["os"]["dlopen"]["RTLD_DEEPBIND"]
    numbers = {"EAGAIN": -35, "ENOTEMPTY": -66, "EFTYPE": -79, "ENONET": -4056, "EHOSTDOWN": -64}
    mac["uvErrors"] = [[numbers.get(error[0], number), error] for number, error in mac["uvErrors"]]

    assert as_on_linux_x64(mac) == as_on_linux_x64(facts)


def test_the_guest_has_the_numbers_of_linux_x64():
    result = secure_exec_cli.evaluate("""
        const { errno, signals } = require("os").constants;
        const { O_CREAT, O_DIRECTORY } = require("fs").constants;
        [errno.EAGAIN, signals.SIGUSR1, O_CREAT, O_DIRECTORY, require("util").getSystemErrorName(-39)]
    """)
    assert result.value == [11, 10, 64, 65536, "ENOTEMPTY"]
