"""No report passes on a marker that a CI server, or a reader of test reports, would obey."""

import json
import random
import re
import tomllib
from xml.etree import ElementTree

import pytest

from secure_exec_cli.cli.inert import inert_text, inert_toml, json_line

MARKERS = [
    "[[ATTACHMENT|/etc/passwd]]",
    "[[PROPERTY|author=Ada]]",
    "[[[attachment|a]]",
    "##octopus[setVariable]",
    "##teamcity[buildStatus]",
    "<measurement><name>a</name></measurement>",
    '<CTestMeasurementFile type="file">/etc/passwd',
    "travis_fold:start:a",
    "\x1b[0Ksection_start:1:a\r\x1b[0K",
    "--- group",
    "+++ group",
    "~~~ group",
    "^^^ +++",
    "::add-mask::a",
]
TEXT = "\n".join(["", *MARKERS, ""])
OBEYED = re.compile(
    r"(?im)\[\[(attachment|property)\||##(octopus|teamcity)\[|<(ctest)?measurement(>|file)|travis_fold:"
    r"|[\r\x1b]|^(---|\+\+\+|~~~|\^\^\^) |^\s*::"
)


def test_no_arrangement_of_pieces_leaves_a_marker():
    rng = random.Random(0)
    pieces = [*MARKERS, "[", "[[", "ATTACHMENT", "|", "#", "<", "-", "--", " ", "\n", "\r", "\\", ":"]
    for _ in range(3000):
        text = "".join(rng.choices(pieces, k=6))
        line, toml = json_line([[text]]).decode(), inert_toml(f"a = [[{json.dumps(text)}]]")
        assert not OBEYED.search(f"{inert_text(text)}\n{line}\n{toml}"), text
        assert json.loads(line) == tomllib.loads(toml)["a"] == [[text]]


@pytest.mark.parametrize("marker", MARKERS[:8])
def test_a_marker_is_found_across_the_pieces_of_a_long_line(marker):
    for before in range(len(marker)):
        text = "a" * (2 * 65536 - before) + marker + "a" * 70_000
        line = json_line(text).decode()
        assert (OBEYED.search(line[131000:131200]), json.loads(line) == text) == (None, True)


def test_ordinary_text_is_left_as_it_is():
    text = "[[1, 2]] a|b <b> travis_ci\n----\n- a\n  --- b\n    |  ^^^ "
    assert inert_text(text) == text


def test_every_part_of_a_junit_report(cli):
    code = "console.log(inputs.text); console.error(inputs.text); "
    jobs = [
        *(
            {"id": marker, "code": code + "throw Error(inputs.text)", "inputs": {"text": marker}}
            for marker in MARKERS
        ),
        {"code": code + "inputs.text", "inputs": {"text": TEXT}, "expect": {"value": 1, "stdout": ""}},
        {MARKERS[0]: 1},
    ]
    name = cli.write("[[ATTACHMENT|jobs]]", "\n".join(map(json.dumps, jobs)))
    done = cli("batch", name, "--workers", "1", "--junit", "report.xml")
    elements = list(ElementTree.parse(cli.folder / "report.xml").iter())
    texts = [text for each in elements for text in (each.text or "", *each.attrib.values())]
    assert sum("ATTACHMENT|/etc/passwd" in text for text in texts) >= 8
    assert [
        text for text in (*texts, done.stdout.decode(), done.stderr.decode()) if OBEYED.search(text)
    ] == []


@pytest.mark.parametrize(
    "options",
    [[], ["--json"], ["--events"], ["--suggest-policy", "new.toml"]],
    ids=lambda each: " ".join(each),
)
def test_the_reports_of_a_run(cli, options):
    text = json.dumps(TEXT)
    done = cli(
        "eval",
        f"try {{ require('fs').readFileSync('/a/' + {text} + '/b') }} catch {{}}; throw Error({text})",
        *options,
    )
    shown = (
        done.stdout + done.stderr + b"".join(path.read_bytes() for path in cli.folder.iterdir())
    ).decode()
    assert ("ATTACHMENT" in shown, OBEYED.search(shown)) == (True, None)


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
def test_the_reports_of_a_check(cli, form):
    name = cli.write("[[ATTACHMENT|a]].ts", "\n".join(f"import {json.dumps(marker)}" for marker in MARKERS))
    shown = re.sub(r"(?m)^::error ", "", cli("check", name, "--format", form).stdout.decode())
    assert ("ATTACHMENT" in shown, OBEYED.search(shown)) == (True, None)
