"""Every name on the API page has a full numpydoc docstring."""

import re
from pathlib import Path

import pytest
from numpydoc.validate import validate

API_PAGE = Path(__file__).parents[2] / "book/reference/api.md"
# An extended summary, "See Also" and examples are optional, and a summary follows its quotes.
OPTIONAL_CHECKS = {"ES01", "SA01", "EX01", "GL01", "RT02"}


def iter_documented_names():
    module = owner = ""
    pattern = r"(currentmodule|autofunction|autoclass|autoexception|members)::? (.*)"
    for directive, value in re.findall(pattern, API_PAGE.read_text("utf-8")):
        if directive == "currentmodule":
            module = value
        elif directive == "members":
            yield from (f"{owner}.{member}" for member in value.split(", "))
        else:
            owner = f"{module}.{value.partition('(')[0]}"
            yield owner


@pytest.mark.parametrize("name", list(iter_documented_names()))
def test_the_docstring_is_complete(name):
    ignored = set(OPTIONAL_CHECKS)
    report = validate(name)
    if report["type"] == "type" and "Attributes\n" in report["docstring"]:
        is_result = "Parameters\n" not in report["docstring"]  # users do not construct it
        ignored |= {"PR01"} if is_result else set()
    assert [error for error in report["errors"] if error[0] not in ignored] == []
