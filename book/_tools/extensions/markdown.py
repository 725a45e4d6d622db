"""Sphinx's HTML as the Markdown that any Jupyter can show."""

import re
from textwrap import indent
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

CELL_PLACEHOLDER = "@@CODE@@"  # marks the position of a code cell


def convert_to_markdown(page: BeautifulSoup) -> str:
    for element in page.select(".field-list em"):  # a parameter's type, split over many elements
        element.unwrap()
    converter = _Converter(
        heading_style="ATX",
        bullets="-",
        escape_misc=False,
        sub_symbol="<sub>",
        sup_symbol="<sup>",
        code_language_callback=_get_code_language,
    )
    return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(page))


def _get_code_language(pre: Tag) -> str:
    return "python" if pre.css.closest(".highlight-python, .doctest") else ""


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: Any) -> str:
        return re.sub(r"([\\*_$<|~])", r"\\\1", text)

    def convert_a(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"[{text}]({el['href']})" if el.get("href") and "pre" not in parent_tags else text

    def convert_img(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"(Figure: {el.get('alt', '')})"

    def convert_span(self, el: Tag, text: str, parent_tags: Any) -> str:
        classes = el.get_attribute_list("class")
        if "math" in classes:
            formula = " ".join(el.get_text()[2:-2].split())
            if {"td", "th"} & parent_tags:  # where a bar would end the column
                formula = formula.replace(r"\|", r"\Vert ").replace("|", r"\vert ")
            return f"${formula}$"
        if "caption-number" in classes and el.find_parent("figcaption"):
            return f"**{text.strip()}** "
        return text

    def convert_div(self, el: Tag, text: str, parent_tags: Any) -> str:
        classes, text = el.get_attribute_list("class"), text.strip()
        if "math" in classes:
            number = el.select_one(".eqno")
            tag = rf" \tag*{{{number.extract().get_text()}}}" if number else ""
            # On one line, since the marks of a quotation would become part of the formula.
            text = f"$${' '.join(el.get_text().strip()[2:-2].split())}{tag}$$"
        elif "admonition" in classes and CELL_PLACEHOLDER not in text:
            if "dropdown" in classes:
                title, _, text = text.partition("\n")
                text = f"<details>\n<summary>{title.strip('*')}</summary>\n{text}\n\n</details>"
            else:
                text = indent(text, "> ", lambda line: True)
        return f"\n\n{text}\n\n"

    def convert_p(self, el: Tag, text: str, parent_tags: Any) -> str:
        text = text.strip()
        if {"admonition-title", "rubric"} & {*el.get_attribute_list("class")}:
            text = f"**{' '.join(text.split())}**"
        return f" {text} " if "_inline" in parent_tags else f"\n\n{text}\n\n"

    def convert_br(self, el: Tag, text: str, parent_tags: Any) -> str:
        return "<br>"

    def convert_dt(self, el: Tag, text: str, parent_tags: Any) -> str:
        if "sig" in el.get_attribute_list("class"):  # the signature of a function or class
            return f"\n\n---\n\n**`{' '.join(el.get_text().split())}`**\n\n"
        if el.find_parent("dl", class_="glossary"):  # in Jupyter, only a heading has an anchor
            return f"\n\n### {el.get_text().strip()}\n\n"
        return f"\n\n**{' '.join(text.replace('**', '').split())}**\n\n"

    def convert_dd(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"\n\n{text.strip()}\n\n"

    def convert_summary(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"<summary>{el.get_text().strip()}</summary>\n\n"

    def convert_details(self, el: Tag, text: str, parent_tags: Any) -> str:
        return f"\n\n<details>\n{text.strip()}\n\n</details>\n\n"
