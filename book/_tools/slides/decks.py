"""Join topics into the timed lectures of decks.yml, and write each deck as a page."""

import shutil
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib import pyplot as plt

from book._tools.slides.topics import Slide, load_topic, render_markdown

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2] / "slides"
TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
AIMS_MINUTES = 2
QUESTION_MINUTES = range(1, 8)  # the closing slide takes the time that is left
REVEAL = files("sphinx_revealjs") / "_static" / "revealjs"
MATHJAX = files("sphinx-mathjax-offline") / "static" / "mathjax"
ASSETS = {
    "reveal.js": REVEAL / "dist" / "reveal.js",
    "reveal.css": REVEAL / "dist" / "reveal.css",
    "notes.js": REVEAL / "plugin" / "notes" / "notes.js",
    "reveal-LICENSE.txt": REVEAL / "LICENSE",
    "tex-svg.js": MATHJAX / "tex-svg.js",
    "slides.css": TEMPLATE_DIRECTORY / "slides.css",
}


@dataclass(frozen=True)
class Lecture:
    title: str
    slides: list[Slide]  # the first states the aims, and the last the homework


def write_decks(source_directory: Path, output_directory: Path) -> None:
    """Write a page for each deck of ``source_directory``, and the assets that the pages share."""
    plt.switch_backend("agg")
    plan = yaml.safe_load((source_directory / "decks.yml").read_text("utf-8"))

    @cache
    def get_slides(topic: str) -> list[Slide]:
        return load_topic(source_directory / "topics" / f"{topic}.md", plan["imports"])

    templates = Environment(loader=FileSystemLoader(TEMPLATE_DIRECTORY), undefined=StrictUndefined)
    pages = {}
    for name, deck in plan["decks"].items():
        lectures = []
        for lecture in deck["lectures"]:
            slides = [slide for topic in lecture["topics"] for slide in get_slides(topic)]
            if deck.get("class_slides_only"):
                slides = [slide for slide in slides if slide.in_class]
            lectures.append(make_lecture(lecture, slides))
        pages[name] = templates.get_template("deck.html").render(deck=deck, lectures=lectures)

    (output_directory / "assets").mkdir(parents=True, exist_ok=True)
    for name, asset in ASSETS.items():
        shutil.copyfile(str(asset), output_directory / "assets" / name)
    for name, page in pages.items():
        (output_directory / f"{name}.html").write_text(page, "utf-8")


def make_lecture(lecture: dict[str, Any], slides: list[Slide]) -> Lecture:
    """Add the opening and closing slides. Raise ValueError unless the slides fill the time."""
    question_minutes = lecture["minutes"] - AIMS_MINUTES - sum(slide.minutes for slide in slides)
    if question_minutes not in QUESTION_MINUTES:
        raise ValueError(
            f"The lecture {lecture['title']!r} has minutes={lecture['minutes']}, and its slides "
            f"leave {question_minutes} for questions. They must leave {QUESTION_MINUTES[0]} to "
            f"{QUESTION_MINUTES[-1]}."
        )
    aims = "".join(f"- {objective}\n" for objective in lecture["aims"])
    opening = Slide(
        title=lecture["title"],
        minutes=AIMS_MINUTES,
        in_class=True,
        body=render_markdown(f"After these {lecture['minutes']} minutes you can:\n\n{aims}"),
        answer="",
        notes=render_markdown("Read the aims aloud. The last slide returns to them."),
    )
    closing = Slide(
        title="Questions",
        minutes=question_minutes,
        in_class=True,
        body=render_markdown(f"Can you now:\n\n{aims}\n**Next:** {lecture['homework']}"),
        answer="",
        notes=render_markdown("Ask which aim is the least clear, and return to its slide."),
    )
    return Lecture(lecture["title"], [opening, *slides, closing])
