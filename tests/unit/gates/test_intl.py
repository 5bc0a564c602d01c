import pytest

from secure_exec_cli import evaluate
from secure_exec_cli.gates.basics import intl


@pytest.mark.parametrize(
    ("service", "name"),
    [
        ("list", "missing"),
        ("list", "../plural/it"),
        ("..", "it"),
        ("list", "it\0"),
        ("list", "i" * 5000),
        ("", ""),
    ],
    ids=["missing", "relative name", "relative service", "null", "long", "empty"],
)
def test_only_recorded_data_is_loaded(service, name):
    assert intl.load(None, service, name) is None


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ('(1).toLocaleString("sw")', '"sw"'),
        ('new Intl.NumberFormat("fr-SN")', '"fr-SN"'),
        ('new Intl.ListFormat(["sw", "en"])', '"sw"'),
        ('new Intl.PluralRules("cy")', '"cy"'),
        ('new Intl.NumberFormat("en-u-nu-arab", { notation: "compact" })', "arab"),
    ],
)
def test_what_we_lack_is_an_error_that_names_it(call, named):
    code, message = evaluate(f"try {{ {call} }} catch (error) {{ [error.code, error.message] }}").value
    assert code == "ERR_UNSUPPORTED"
    assert named in message
