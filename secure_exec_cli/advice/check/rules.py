"""What each code of `check` means, and what to do about it."""

import re
from typing import NamedTuple

from secure_exec_cli.limits import LIMITS


class CheckRule(NamedTuple):
    title: str
    meaning: str
    cure: str
    can_be_silenced: bool = True


def _unchecked(title: str, cure: str) -> CheckRule:
    return CheckRule(title, f"{title}, so what it would do is not known.", cure, can_be_silenced=False)


def _unresolved(title: str) -> CheckRule:
    cure = "Correct the specifier or the package, or grant the folder that holds it with --modules."
    return CheckRule(title, f"{title}, so a run fails at this import, as it would in Node.", cure)


def _computed(what: str) -> CheckRule:
    meaning = f"The {what} is not built from literals and constants alone, so only a run can tell what it is."
    return CheckRule(f"A computed {what}", meaning, "Use run --dry-run to see what the code attempts.")


_TYPE_ERROR = CheckRule(
    "A type error",
    "The TypeScript compiler reports this. A run erases types, and does not check them.",
    "Correct the code or its types. The number is TypeScript's own.",
)

RULES = {
    "ERR_ACCESS_DENIED": CheckRule(
        "The policy denies this",
        "A run would be refused this request, file, program or import.",
        "Remove it from the code, or grant it in the policy as the message says.",
    ),
    "ERR_UNSUPPORTED": CheckRule(
        "An unsupported API",
        "secure-exec lacks this part of Node and throws when it is used, or the code is nested too deeply.",
        "Use another API. The reference page on compatibility lists what works.",
    ),
    "ERR_MISSING_EXPORT": CheckRule(
        "A named import that does not exist",
        "The module has no export of this name, so a run fails before any of its code starts.",
        "Correct the name. From CommonJS, import the default. Re-export a type with `export type`.",
    ),
    "ERR_BROKEN_IMPORT": CheckRule(
        "An imported file does not load",
        "A file that was read to find an export has a syntax error, or an import that fails.",
        "Check that file too.",
    ),
    "ERR_INVALID_URL": CheckRule(
        "An invalid URL",
        "No request can be sent to this URL, whatever the policy allows.",
        "Correct the URL. Credentials belong in a header.",
    ),
    "ERR_MODULE_NOT_FOUND": _unresolved("The module is not found"),
    "ERR_UNKNOWN_BUILTIN_MODULE": _unresolved("Node has no such built-in module"),
    "ERR_UNKNOWN_FILE_EXTENSION": _unresolved("A file with this ending cannot be imported"),
    "ERR_UNSUPPORTED_DIR_IMPORT": _unresolved("A folder cannot be imported"),
    "ERR_UNSUPPORTED_ESM_URL_SCHEME": _unresolved("A URL with this scheme cannot be imported"),
    "ERR_INVALID_MODULE_SPECIFIER": _unresolved("The specifier is not valid"),
    "ERR_INVALID_FILE_URL_HOST": _unresolved("A file URL has a host"),
    "ERR_INVALID_PACKAGE_CONFIG": _unresolved("A package.json is not valid"),
    "ERR_INVALID_PACKAGE_TARGET": _unresolved("A package.json names a target that is not valid"),
    "ERR_PACKAGE_IMPORT_NOT_DEFINED": _unresolved("The package.json has no such entry in its imports"),
    "ERR_PACKAGE_PATH_NOT_EXPORTED": _unresolved("The package does not export this path"),
    "ERR_SYNTAX": _unchecked("The file has a syntax error", "Correct it, and check the file again."),
    "ERR_UNREADABLE": _unchecked("The file cannot be read", "Correct its permissions, or leave it out."),
    "ERR_NO_SOURCES": _unchecked("The folder holds no source file", "Name the folder that holds the code."),
    "ERR_CANCELLED": _unchecked("The check of the file was cancelled", "Check it again."),
    "ERR_INTERNAL": _unchecked("secure-exec failed on the file", "Report it, with the file."),
    **{
        limit.code: _unchecked("The check of the file reached a limit", f"Raise limits.{name} in the policy.")
        for name, limit in LIMITS.items()
        if limit.code
    },
    "WARN_SHEBANG": CheckRule(
        "A #! line that leaves the flags open",
        "The script's arguments are read as flags of secure-exec, so its caller can widen the policy.",
        'End the line with "--", within its first 255 bytes.',
    ),
    "NOTE_COMPUTED_URL": _computed("URL or method"),
    "NOTE_COMPUTED_IMPORT": _computed("import"),
    "NOTE_COMPUTED_PATH": _computed("path"),
    "NOTE_COMPUTED_PROGRAM": _computed("program"),
    "NOTE_IN_MEMORY": CheckRule(
        "A file in the in-memory /workspace",
        "Without a mount, /workspace starts empty and is thrown away. This file is only read or written.",
        "Mount a folder of the host at /workspace.",
    ),
    "NOTE_ABSENT_ROOT": CheckRule(
        "An import that an absent module root may hold",
        "A module root of the policy is not on this machine, so this import was not checked.",
        "Install the packages before the check.",
    ),
    "NOTE_TSCONFIG": CheckRule(
        "A tsconfig.json that was not applied in full",
        "A config is invalid, has an unsupported option, or names a file that is not in the module roots.",
        "Correct the config, grant the folder with --modules, or install the package that it extends.",
    ),
    "NOTE_BAD_IGNORE": CheckRule(
        "A comment that silences nothing",
        "This secure-exec-ignore comment names no code, an unknown one, or one that cannot be silenced.",
        "Name the code of the finding on the next line.",
    ),
    "NOTE_TRUNCATED": CheckRule(
        "More findings than are shown",
        "Only the first 200 findings and notes of a file are shown.",
        "Mend those, and check the file again.",
        can_be_silenced=False,
    ),
}


def rule_of(code: str) -> CheckRule | None:
    return _TYPE_ERROR if re.fullmatch(r"TS[0-9]+", code) else RULES.get(code)
