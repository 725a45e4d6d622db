"""The built book, as a reader meets it."""

import pytest
from playwright.sync_api import expect

from tests.helpers import site_checks
from tests.helpers.book_pages import PAGES, SITE, TOC

pytestmark = pytest.mark.site


@pytest.mark.parametrize("page", PAGES)
def test_page_passes_every_check(open_page, page):
    opened = open_page(SITE / f"{page}.html")
    problems = [problem for check in site_checks.PAGE_CHECKS for problem in check(opened)]
    assert not problems, "\n".join(problems)


def test_index_redirects_to_the_first_page():
    assert f"{TOC['root']}.html" in (SITE / "index.html").read_text(encoding="utf-8")


def test_search_button_is_in_view_in_a_late_chapter_on_a_laptop(open_page):
    page = open_page(SITE / "book/practice/speed.html").page
    page.set_viewport_size({"width": 1366, "height": 650})
    page.evaluate("document.querySelector('.bd-sidebar-primary').scrollTo(0, 9999)")
    page.locator("article h2").last.scroll_into_view_if_needed()
    button = page.locator(".bd-header-article").get_by_role("button", name="Search")
    expect(button).to_be_in_viewport()
    button.click()
    expect(page.locator("input[name=q]:visible")).to_be_focused()


def test_no_name_is_cut_off_in_the_contents_of_the_api_page(open_page):
    opened = open_page(SITE / "book/reference/api.html")
    opened.page.add_style_tag(content=".bd-toc .nav {display: block !important}")
    names = ".bd-sidebar-secondary .toc-entry code"
    assert "predict_proba()" in opened.evaluate_all(names, "e => e.textContent")
    edge = "Math.min(innerWidth, e.closest('.bd-sidebar-secondary').getBoundingClientRect().right)"
    is_clipped = f"e => e.getBoundingClientRect().right > {edge} && e.textContent"
    assert opened.evaluate_all(names, is_clipped) == []


@pytest.mark.parametrize(("marker", "min_count"), [('class="exercise ', 40), ('class="slider"', 3)])
def test_minimum_count_of_exercises_and_sliders(marker, min_count):
    text = "".join((SITE / f"{page}.html").read_text(encoding="utf-8") for page in PAGES)
    assert text.count(marker) >= min_count
