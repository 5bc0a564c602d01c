"""Starts a command as if the kernel had no Landlock, or no seccomp, or neither. Only for Linux.

subprocess.run([*lacking("landlock"), "secure-exec", "run", "main.ts"])

The command keeps the process's id, and all that it starts lacks the same.
"""

import ctypes
import errno
import os
import struct
import sys

_LOAD_NUMBER, _SKIP_UNLESS_EQUAL, _ANSWER = 0x20, 0x15, 0x06
_FAIL, _ALLOW = 0x0005_0000, 0x7FFF_0000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _FILTER_MODE = 22, 38, 2


def lacking(*layers, error=errno.ENOSYS):
    """The words to put before a command. With `error=errno.EPERM`, it is a container that refuses."""
    return [sys.executable, "-I", "-S", __file__, ",".join(layers), str(error)]


def _refuse(layers, error):
    calls = {"landlock": [444, 445, 446], "seccomp": [317 if os.uname().machine == "x86_64" else 277]}
    steps = [(_LOAD_NUMBER, 0, 0, 0)]
    for number in (number for layer in layers for number in calls[layer]):
        steps += [(_SKIP_UNLESS_EQUAL, 0, 1, number), (_ANSWER, 0, 0, _FAIL | error)]
    steps.append((_ANSWER, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    prctl, word = ctypes.CDLL(None, use_errno=True).prctl, ctypes.c_ulong
    if prctl(_PR_SET_NO_NEW_PRIVS, *map(word, (1, 0, 0, 0))) or prctl(
        _PR_SET_SECCOMP, word(_FILTER_MODE), program
    ):
        raise OSError(ctypes.get_errno(), "The filter was refused")


if __name__ == "__main__":
    _, names, number, *command = sys.argv
    _refuse(filter(None, names.split(",")), int(number))
    os.execvp(command[0], command)
