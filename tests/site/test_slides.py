"""The built decks, at a projector's size and without a network."""

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from tests.helpers.book_pages import SITE

pytestmark = pytest.mark.site

DECKS = ["class", *(f"week-{number}" for number in range(1, 7))]
PROJECTOR = {"width": 1280, "height": 720}
FIND_LAYOUT_PROBLEMS = """() => Reveal.getSlides().flatMap((slide, index) => {
  Reveal.slide(index);
  const footer = slide.querySelector("footer").getBoundingClientRect();
  return [...slide.querySelectorAll(":scope > :not(footer, aside), .math")].map(element => {
    const box = element.getBoundingClientRect();
    const problem =
      box.bottom > footer.top ? "is too low"
      : element.scrollWidth > element.clientWidth + 1 || box.right > innerWidth ? "is too wide"
      : element.matches("img") && (!element.naturalWidth || box.height < 350) ? "is too small"
      : element.matches(".math") && !element.querySelector("svg") ? "is not typeset"
      : element.querySelector("[data-mml-node=merror], [fill=red]") ? "has a TeX error"
      : /[{}$`]/.test(element.matches("pre") ? "" : element.innerText) ? "has raw markup"
      : "";
    return problem && `slide ${index + 1}: ${element.tagName} ${problem}`;
  }).filter(Boolean);
})"""


def open_deck(open_page, deck):
    opened = open_page(SITE / "slides" / f"{deck}.html")
    opened.page.set_viewport_size(PROJECTOR)
    opened.page.wait_for_function("Reveal.isReady()")
    return opened


@pytest.mark.parametrize("deck", DECKS)
def test_every_slide_fits_a_projector_and_needs_no_network(open_page, deck):
    opened = open_deck(open_page, deck)
    assert opened.page.evaluate(FIND_LAYOUT_PROBLEMS) == []
    assert opened.failures == []


def test_the_layout_check_finds_an_overfull_slide(open_page):
    page = open_deck(open_page, "class").page
    page.evaluate("document.querySelector('li').innerHTML += '<br>line'.repeat(30)")
    assert "slide 1: UL is too low" in page.evaluate(FIND_LAYOUT_PROBLEMS)


@pytest.mark.parametrize("deck", DECKS)
def test_a_deck_fills_90_minutes_with_notes_figures_and_answered_activities(deck):
    soup = BeautifulSoup((SITE / "slides" / f"{deck}.html").read_bytes(), "html.parser")
    slides = soup.select("section")
    assert sum(int(slide["data-timing"]) for slide in slides) == 90 * 60
    assert all(len(slide.select(".notes p")) >= 2 for slide in slides)  # the time, and the text
    activities = [slide for slide in slides if slide.h2.text.startswith("Activity")]
    assert len(activities) >= 4
    assert activities == [slide for slide in slides if slide.select(".answer")]
    assert soup.select("img") and all(" " in image["alt"] for image in soup.select("img"))


def test_the_first_activity_runs_alone_and_its_seed_changes_the_winner(capsys):
    soup = BeautifulSoup((SITE / "slides" / "class.html").read_bytes(), "html.parser")
    code = soup.select_one(".activity pre").text
    for seed in range(1, 9):
        exec(code.replace("seed = 1", f"seed = {seed}"), {})
    assert len(set(capsys.readouterr().out.splitlines())) > 1


def test_an_answer_waits_for_a_key_and_the_speaker_view_shows_the_notes(open_page):
    page = open_deck(open_page, "class").page
    page.evaluate("Reveal.slide(Reveal.getSlides().findIndex(s => s.matches('.activity')))")
    answer = page.locator(".present .answer")
    expect(answer).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(answer).to_be_visible()
    with page.expect_popup() as speaker_view:
        page.keyboard.press("s")
    expect(speaker_view.value.locator(".speaker-controls-notes")).to_contain_text("Count the hands")


def test_the_page_for_instructors_links_to_every_deck():
    path = SITE / "book" / "teaching" / "instructors.html"
    links = BeautifulSoup(path.read_bytes(), "html.parser").select("a[href*='slides/']")
    targets = {(path.parent / link["href"]).resolve() for link in links}
    assert targets == {SITE / "slides" / f"{deck}.html" for deck in DECKS}
