"""A whole policy for people and editors, put together from what each section says of itself."""

from secure_exec_cli.policy.load import schema
from secure_exec_cli.policy.load.documents import VERSION
from secure_exec_cli.policy.load.sections.table import all_sections
from secure_exec_cli.policy.policy import Policy


def effective_document(policy: Policy) -> dict[str, object]:
    """One document, with absolute paths and no `extends`, that has the same limits and grants."""
    written = {section.name: section.write(policy._get(section.name)) for section in all_sections()}
    return {"version": VERSION, **{name: value for name, value in written.items() if value}}


def warnings(policy: Policy) -> list[str]:
    """The grants that deserve a second look, each starting with its key."""
    found = (warning for section in all_sections() for warning in section.warnings(policy._get(section.name)))
    return list(dict.fromkeys(found))


def json_schema() -> schema.Schema:
    base = schema.string("A policy file. A relative path starts at this file.")
    keys: dict[str, schema.Schema] = {
        "version": {"description": "The format's version.", "const": VERSION},
        "extends": {
            "description": "Policies to build on. Lists add up, tables merge and single values replace.",
            "anyOf": [base, schema.array("Applied in order.", base)],
        },
        **{section.name: section.schema() for section in all_sections()},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",  # the latest that TOML editors all read
        "title": "secure-exec policy",
        **schema.table("The limits of a run, and what it may reach. What is not granted is denied.", keys),
    }
