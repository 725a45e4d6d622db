"""The rules of "Writing a chapter" that can be checked in the source, without a build."""

import pytest

from tests.helpers.book_pages import PAGES_WITH_CODE, SOURCES
from tests.helpers.documented_names import find_documented_names, find_undocumented_names
from tests.helpers.shown_code import count_shown_lines, read_code_cells

CHAPTERS = [page for page in PAGES_WITH_CODE if not page.startswith("book/reference/")]
DOCUMENTED_NAMES = find_documented_names(SOURCES["book/reference/api"])


def make_cell(code, tag=None):
    options = f":tags: [{tag}]\n" if tag else ""
    return f"```{{code-cell}} ipython3\n{options}{code}\n```\n"


@pytest.mark.parametrize("page", CHAPTERS)
def test_a_chapter_shows_little_code(page):
    counts = count_shown_lines(SOURCES[page])
    assert counts.total <= 100
    assert counts.before_first_result <= 15


@pytest.mark.parametrize("page", CHAPTERS)
def test_a_chapter_uses_only_documented_names(page):
    cells = read_code_cells(SOURCES[page])
    sources = [cell.source for cell in cells if "remove-cell" not in cell.metadata.get("tags", [])]
    assert find_undocumented_names("\n".join(sources), DOCUMENTED_NAMES) == set()


def test_shown_lines_exclude_folded_cells_solutions_and_blank_lines():
    page = [
        "# Title",
        make_cell("import plots\nplots.style()", "hide-input"),
        make_cell("a = 1\n\nb = 2"),
        make_cell("a + b"),
        "```python\nc = 3\nd = 4\n```",
        "```{solution-start} label\n```",
        make_cell("e = 5"),
        "```{solution-end}\n```",
        make_cell("assert a", "remove-cell"),
        make_cell("print(a)"),
    ]
    assert count_shown_lines("\n\n".join(page)) == (6, 3)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from vrsel import BlockedCV, plots; plots.style()", set()),
        ("from vrsel import studies; studies.PUBLISHED.loc['data1']", set()),
        ("import numpy as np; np.anything", set()),
        ("from vrsel import plots as p; p.helper()", {"vrsel.plots.helper"}),
        ("from vrsel._utils import helper", {"vrsel._utils.helper"}),
        ("import vrsel; vrsel.plots.helper()", {"vrsel.plots.helper"}),
    ],
)
def test_undocumented_names_are_found(code, expected):
    assert find_undocumented_names(code, DOCUMENTED_NAMES) == expected
