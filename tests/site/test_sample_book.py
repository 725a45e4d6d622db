"""On a one-chapter book with the real configuration: every guard and check can fail."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml
from playwright.sync_api import expect

from tests.helpers import site_checks

pytestmark = pytest.mark.site
# The tests of the built sample share a worker, so that it is built once.
on_sample = pytest.mark.xdist_group("sample")

ROOT = Path(__file__).parents[2]
SAMPLE = (Path(__file__).parent / "sample.md").read_text(encoding="utf-8")
SOURCES_PAGE = r"""# Sources

```{glossary}
Error rate
  The share $\rho$ of wrong predictions.
```

## Older sources

```{bibliography}
```
"""


def make_book(directory, chapter, **settings):
    for name in ("book/_tools/extensions", "book/_tools/lab", "book/_static", "vrsel"):
        shutil.copytree(ROOT / name, directory / name)
    shutil.copy(ROOT / "book/references.bib", directory / "book")
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["sphinx"]["config"]["extensions"].remove("book._tools.grader.release.sphinx_hook")
    config["sphinx"]["config"] |= settings
    (directory / "data").mkdir()
    for name, text in {
        "_config.yml": yaml.safe_dump(config),
        "_toc.yml": "{format: jb-book, root: sample, chapters: [{file: sources}]}",
        "sources.md": SOURCES_PAGE,
        "sample.md": chapter,
    }.items():
        (directory / name).write_text(text, encoding="utf-8")


def build_book(directory, ci="true"):
    """Run `make book`'s own command, on the directory's copy of the package."""
    command = ["make", "-f", ROOT / "Makefile", "ENV=", f"BIN={Path(sys.executable).parent}"]
    env = os.environ | {
        "PYTHONPATH": str(directory),
        "VRSEL_DATA": str(directory / "data"),
        "CI": ci,
    }
    return subprocess.run(
        [*command, "book"], cwd=directory, env=env, capture_output=True, text=True
    )


def make_one_cell_chapter(code):
    return f"{SAMPLE[: SAMPLE.index('# Aardvark')]}# Title\n\n```{{code-cell}}\n{code}\n```\n"


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    directory = tmp_path_factory.mktemp("book")
    make_book(directory, SAMPLE)
    result = build_book(directory, ci="")
    assert result.returncode == 0, result.stderr
    return directory / "_build/html/sample.html"


@on_sample
def test_the_sample_passes_every_check(open_page, sample):
    opened = open_page(sample)
    assert "<b>a</b> $x$" in opened.page.locator(".slider .ytick").all_text_contents()
    all_checks = [*site_checks.PAGE_CHECKS, site_checks.check_mobile_menu]
    assert [problem for check in all_checks for problem in check(opened)] == []


@on_sample
@pytest.mark.parametrize(
    ("check", "pattern", "replacement", "message"),
    [
        (site_checks.check_maths, "tex-chtml.js", "missing.js", "not typeset"),
        (site_checks.check_maths, r"\\alpha", r"\\alhpa", "not typeset"),
        (site_checks.check_maths, r"\\alpha", "a^b^c", "not typeset"),
        (site_checks.check_figures, "_images/", "missing/", "not drawn"),
        (
            site_checks.check_figures,
            "Fold errors of two candidates.",
            "_images/a.png",
            "no alt text",
        ),
        (site_checks.check_figures, "<img alt=.Fold[^>]*>", "", "empty"),
        (site_checks.check_outputs, "output stream", "output stderr", "stderr"),
        (site_checks.check_outputs, "It is 42", "&lt;Axes: &gt;", "raw output"),
        (site_checks.check_outputs, "It is 42", " 50%|##  | 1/2", "raw output"),
        (site_checks.check_outputs, "What is", "{cite}<code>a</code>", "raw MyST"),
        (site_checks.check_sliders, "plotly.min.js", "missing.js", "no slider"),
        (site_checks.check_sliders, '"method":"update"', '"method":"skip"', "does not change"),
        (site_checks.check_sliders, "slider-keys.js", "missing.js", "ignores the keyboard"),
        (site_checks.check_links, '"sources.html#', '"missing.html#', "broken link"),
        (site_checks.check_links, 'id="equation-eq-sample"', "", "broken link"),
        (site_checks.check_solutions, "solution dropdown", "other", "no folded solution"),
        (site_checks.check_phone_width, "<h1>", '<h1 style="width: 600px">', "wide on a phone"),
        (site_checks.check_mobile_menu, r"scripts/[\w-]+-theme.js", "missing.js", "does not open"),
        (
            site_checks.check_requests_and_scripts,
            "<h1>",
            '<img src="http://127.0.0.1/a"><h1>',
            "requested",
        ),
        (site_checks.check_requests_and_scripts, "book.css", "missing.css", "requested"),
        (
            site_checks.check_requests_and_scripts,
            "<h1>",
            "<script>missing()</script><h1>",
            "script error",
        ),
    ],
)
def test_a_check_detects_a_corrupted_page(
    open_page, sample, tmp_path, check, pattern, replacement, message
):
    corrupted_path = sample.with_name(f"{tmp_path.name}.html")
    corrupted_path.write_text(
        re.sub(pattern, replacement, sample.read_text("utf-8")), encoding="utf-8"
    )
    opened = open_page(corrupted_path)
    opened.timeout_seconds = 1
    assert message in " ".join(check(opened))


@on_sample
def test_search_finds_only_what_is_there(open_page, sample):
    assert site_checks.search_site(open_page(sample), "aardvark")[0].startswith(sample.as_uri())
    opened = open_page(sample)
    assert site_checks.search_site(opened, "zebra") == []
    assert site_checks.search_site(opened, "print") == []  # the word is only in a solution
    assert site_checks.search_site(opened, "<img src=missing> zebra α")[0] == sample.as_uri()
    assert opened.evaluate_all("#search-hits mark", "e => e.textContent") == ["α"]
    assert site_checks.check_requests_and_scripts(opened) == []


@on_sample
def test_the_notebook_keeps_the_content_and_the_solutions_come_apart(open_page, sample, tmp_path):
    opened = open_page(sample)
    paths = [
        site_checks.download_notebook(opened, tmp_path, kind) for kind in ("notebook", "solutions")
    ]
    student, solutions = (nbformat.read(path, 4) for path in paths)
    assert site_checks.read_embedded_notebooks(sample) == {
        paths[0].name: student,
        paths[1].name: solutions,
    }
    text, solutions_text = (
        "\n".join(c.source for c in notebook.cells) for notebook in (student, solutions)
    )
    for expected in [
        "$x_1 < y$",
        "Fang *et al.* [[2019](",
        "sources.ipynb#Older-sources)",
        r"$$\alpha + b \tag*{(1)}$$",
        "**Fig. 1** A caption.",
        "What is 40 + 2?",
    ]:
        assert expected in text and expected in solutions_text
    assert "assert" not in text + solutions_text
    assert "It is" not in text and "It is" in solutions.cells[-1].source
    assert f"(solutions/{paths[1].name}#Solution-to-Exercise-1)" in text
    assert "### Solution to Exercise 1" in solutions_text
    assert site_checks.check_notebook_text(student) == []
    for raw in ["```{note}", "{cite:t}`fang2019`", "[a link](../sources.md)"]:
        student.cells[2] = nbformat.v4.new_markdown_cell(raw)
        assert site_checks.check_notebook_text(student)


@on_sample
def test_a_click_anywhere_on_its_title_toggles_a_solution(open_page, sample):
    opened = open_page(sample)
    box = opened.page.locator(".solution")
    assert box.locator(".admonition-title a").count() == 0
    for part in ["em", ".toggle-button", "em"]:
        folded = box.evaluate("e => e.matches('.toggle-hidden')")
        box.locator(f".admonition-title {part}").click(force=True)
        assert box.evaluate("e => e.matches('.toggle-hidden')") != folded
    assert opened.failures == []


@on_sample
def test_a_solution_button_is_named_after_its_exercise(open_page, sample):
    page = open_page(sample).page
    name = "Solution to Exercise 1 (Add two numbers)"
    expect(page.get_by_role("button", name=name, exact=True)).to_have_count(1)


@on_sample
def test_the_download_menu_shows_the_keyboard_focus(open_page, sample):
    page = open_page(sample).page
    button = page.get_by_role("button", name="Download this page")
    expect(button).to_have_css("outline-style", "none")
    button.press("Enter")
    expect(button).to_have_css("outline-style", "solid")
    page.keyboard.press("Tab")
    expect(page.locator(".btn-download-notebook-button")).to_have_css("outline-style", "solid")


@on_sample
@pytest.mark.parametrize("label", ["Markdown row", "second level"])
def test_row_labels_stay_in_view_in_a_wide_table(open_page, sample, label):
    page = open_page(sample).page
    page.set_viewport_size(site_checks.PHONE)
    cell = page.locator("article :is(td, th)", has_text=label)
    container = page.locator(".is-wide", has=page.get_by_text(label))
    container.scroll_into_view_if_needed()
    container.evaluate("e => e.scrollTo(9999, 0)")
    expect(container).to_contain_class("is-scrolled")
    assert cell.bounding_box()["x"] == pytest.approx(container.bounding_box()["x"], abs=8)


@on_sample
def test_a_folded_cell_is_labelled_on_the_site_and_open_in_the_notebook(open_page, sample):
    labels = open_page(sample).page.locator(".cell summary .collapsed").all_text_contents()
    assert labels == ["Show the imports", "Show the settings", "Show the code"]
    notebook = next(iter(site_checks.read_embedded_notebooks(sample).values()))
    (settings,) = (c for c in notebook.cells if "parameters" in c.metadata.get("tags", []))
    assert settings.source == "column_count = 12"
    assert not any("jupyter" in cell.metadata for cell in notebook.cells)


@on_sample
def test_a_term_shows_its_definition_and_links_to_it_in_the_notebook(open_page, sample):
    link = open_page(sample).page.get_by_role("link", name="error rate")
    expect(link).to_have_attribute("title", "The share ρ of wrong predictions.")
    notebook = next(iter(site_checks.read_embedded_notebooks(sample).values()))
    assert "[error rate](reference/sources.ipynb#Error-rate)" in notebook.cells[0].source


@on_sample
def test_punctuation_stays_on_the_line_of_its_formula(open_page, sample):
    formula = open_page(sample).page.locator("article span.math").first
    expect(formula).to_have_css("white-space", "nowrap")
    assert formula.evaluate("e => [e.lastChild.data, e.nextSibling.data]") == [",", " "]


@on_sample
def test_on_a_phone(open_page, sample):
    page = open_page(sample).page
    table = page.locator(".pst-scrollable-table-container").first
    page.set_viewport_size(site_checks.PHONE)
    expect(table).to_contain_class("has-more")
    assert "Scroll" in table.evaluate("e => getComputedStyle(e, '::before').content")
    table.evaluate("e => e.scrollTo(9999, 0)")
    expect(table).not_to_contain_class("has-more")

    page.locator("article img").click()
    expect(page.locator("dialog[open] img")).to_have_css("width", "760px")
    page.get_by_role("button", name="Close", exact=True).click()

    page.locator("button.secondary-toggle:visible").first.click()
    page.locator("dialog[open] a", has_text="Exercises").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#exercises > h2")).to_be_in_viewport()


@on_sample
def test_in_dark_mode_and_on_paper(open_page, sample):
    page = open_page(sample).page
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    expect(page.locator(".slider-grip-rect")).to_have_css("fill", "rgb(38, 38, 38)")

    page.emulate_media(media="print")
    # Paper is narrower than the screen, and a plot gets no chance to draw itself again.
    clipped = page.evaluate(
        """() => {
          dispatchEvent(new Event("beforeprint"));
          const article = document.querySelector("article");
          article.style.width = "500px";
          const edge = article.getBoundingClientRect().right;
          const boxes = [...article.querySelectorAll(".slider-rail-rect, pre span")];
          return boxes.filter(e => e.getBoundingClientRect().right > edge).map(e => e.outerHTML);
        }"""
    )
    assert clipped == []
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_notebooks_run_away_from_the_checkout_and_can_fail(run_notebook, tmp_path):
    cell = nbformat.v4.new_code_cell("import vrsel; raise SystemError(vrsel.__file__)")
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "fails.ipynb")
    result = run_notebook(tmp_path / "fails.ipynb")
    assert result.returncode
    assert re.search(r"packages\d+.vrsel.__init__", result.stderr)


def test_stderr_and_in_ci_slowness_fail_the_build_every_time(tmp_path):
    code = "import sys; print('oh', file=sys.stderr)"
    make_book(tmp_path, make_one_cell_chapter(code), chapter_seconds=0)
    for ci in ("", "true"):
        result = build_book(tmp_path, ci)
        assert result.returncode
        assert "stderr was found" in result.stderr
        assert ("the limit is 0 s" in result.stderr) == bool(ci)


def test_a_chapter_is_rerun_exactly_when_the_package_or_the_data_change(tmp_path):
    make_book(tmp_path, make_one_cell_chapter("import uuid; print('ran', uuid.uuid4().hex)"))

    def build_and_read_output():
        assert build_book(tmp_path).returncode == 0
        return re.findall(r"ran \w{32}", (tmp_path / "_build/html/sample.html").read_text("utf-8"))

    first = build_and_read_output()
    assert build_and_read_output() == first
    (tmp_path / "vrsel/new.py").touch()
    second = build_and_read_output()
    assert second != first
    (tmp_path / "data/letter.csv.gz").touch()
    assert build_and_read_output() != second
