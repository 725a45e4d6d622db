"""What must hold on a built page. Each check returns the problems that it finds."""

import re
from base64 import b64decode
from functools import cache
from pathlib import Path
from urllib.parse import urldefrag, urlsplit
from urllib.request import url2pathname

import nbformat
from bs4 import BeautifulSoup

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 750}
RAW_MYST = re.compile(r"(```|:::)\s*\{[\w:-]+\}|\{[a-z][\w:-]*\}`|^:(label|class|name):", re.M)
RAW_OUTPUT = re.compile(
    r"<(Axes|Figure|matplotlib|seaborn|pandas|IPython)| at 0x[0-9a-f]+|^Text\(|np\.\w+\d\d\("
    r"|\bdtype: \w+$|\d%\||it/s|s/it|Traceback \(|^Slider: ",
    re.M,
)


class OpenedPage:
    """A page opened from file://, with everything unfolded. Outside requests are aborted."""

    timeout_seconds = 5  # for _wait_until

    def __init__(self, context, path):
        self.failures = []
        self.page = page = context.new_page()
        page.set_default_timeout(120_000)  # a busy machine is not a fault
        page.route(re.compile("^(?!file:|data:|blob:)"), lambda route: route.abort())
        page.on("requestfailed", lambda request: self.failures.append(f"requested {request.url}"))
        page.on("pageerror", lambda error: self.failures.append(f"script error: {error}"))
        page.goto(path.as_uri())
        page.evaluate(
            """async () => {
              for (const box of document.querySelectorAll("article details")) box.open = true;
              for (const box of document.querySelectorAll(".toggle-hidden"))
                box.classList.remove("toggle-hidden");
              await window.MathJax?.startup?.promise;
              await document.fonts.ready;
            }"""
        )

    def evaluate_all(self, selector, script):
        """Run a script on each matching element, and keep the messages that it returns."""
        matches = self.page.locator(selector).evaluate_all(f"all => all.map({script})")
        return [message for message in matches if message]


def check_requests_and_scripts(opened):
    return opened.failures


def check_maths(opened):
    raw = opened.evaluate_all("article .math", "e => !e.querySelector('mjx-math') && e.textContent")
    # An unknown command is typeset as red text, not as an error.
    bad = opened.evaluate_all(
        "mjx-merror, mjx-mtext[style*='red']", "e => e.closest('mjx-container').textContent || '?'"
    )
    return [f"not typeset: {text}" for text in raw + bad]


def check_figures(opened):
    return [
        *opened.evaluate_all("article img", "e => !e.naturalWidth && `not drawn: ${e.src}`"),
        # Without alt text, Sphinx puts in the file's name.
        *opened.evaluate_all(
            "article img", r"e => !/\w \w/.test(e.alt) && `no alt text: ${e.src}`"
        ),
        *opened.evaluate_all(
            "article figure", "e => !e.querySelector('img, svg') && `empty: ${e.id}`"
        ),
    ]


def check_outputs(opened):
    text = opened.evaluate_all(".cell_output pre", "e => e.textContent")
    return [
        *opened.evaluate_all(
            ".cell_output :is(.stderr, .traceback)", "e => `stderr: ${e.textContent}`"
        ),
        *opened.evaluate_all(
            ".cell_output .sk-top-container", "e => 'an estimator is shown as output'"
        ),
        *(f"raw output: {output[:200]}" for output in text if RAW_OUTPUT.search(output)),
        *opened.evaluate_all(
            "article :is(p, li, td)",
            r"e => /\{[a-z][\w:-]*\}<code|:::\{/.test(e.innerHTML) && `raw MyST: ${e.textContent}`",
        ),
    ]


def check_sliders(opened):
    problems = opened.evaluate_all(
        ".cell",
        r"""e => /sliders\.\w+\(/.test(e.querySelector('.cell_input')?.textContent)
          && !e.querySelector('.slider .slider-rail-touch-rect')
          && `no slider under: ${e.querySelector('.cell_input').textContent}`""",
    )
    for number, plot in enumerate(opened.page.locator(".slider:has(.slider-container)").all(), 1):
        if not _is_redrawn(opened, plot, _click_far_end):
            problems.append(f"slider {number} does not change its plot")
        if not _is_redrawn(opened, plot, _press_home):
            problems.append(f"slider {number} ignores the keyboard")
    return problems


def _is_redrawn(opened, plot, move):
    marks = "e => [...e.querySelectorAll('.cartesianlayer .trace path')]"
    shapes = marks + ".map(p => [p.getAttribute('d'), p.getAttribute('transform')]).join()"
    before = plot.evaluate(shapes)
    move(plot)
    return _wait_until(opened, lambda: plot.evaluate(shapes) != before)


def _click_far_end(plot):
    rail = plot.locator(".slider-rail-touch-rect")
    rail.click(position={"x": 0.97 * rail.bounding_box()["width"], "y": 10})


def _press_home(plot):
    plot.evaluate("e => e.nextElementSibling?.focus()")
    plot.page.keyboard.press("Home")


def check_links(opened):
    problems = []
    for url in set(opened.evaluate_all("a[href]", "e => e.protocol === 'file:' && e.href")):
        path, anchor = Path(url2pathname(urlsplit(url).path)), url2pathname(urldefrag(url).fragment)
        if not path.is_file() or (anchor and anchor not in _read_anchors(path)):
            problems.append(f"broken link: {url}")
    return problems


def check_solutions(opened):
    return opened.evaluate_all(
        "div.exercise",
        """e => {
          const title = box => box.querySelector(".admonition-title").textContent.trim();
          const name = title(e).match(/^Exercise [\\d.]*/)[0].trim();
          const folded = [...document.querySelectorAll(".solution.dropdown")].map(title);
          return !folded.some(text => `${text} `.startsWith(`Solution to ${name} `))
            && `no folded solution: ${e.id}`;
        }""",
    )


def check_phone_width(opened):
    opened.page.set_viewport_size(PHONE)

    def find_overflows():
        return opened.evaluate_all(
            "html, .bd-article-container, .bd-article, article .admonition",
            """e => e.scrollWidth > e.clientWidth + 1
              && `${e.scrollWidth} px wide on a phone: ${e.tagName} ${e.id || e.className}`""",
        )

    _wait_until(opened, lambda: not find_overflows())  # plots take a moment to shrink
    return find_overflows()


def check_mobile_menu(opened):
    opened.page.set_viewport_size(PHONE)
    link = opened.page.locator(".bd-docs-nav a").first

    def is_on_screen():
        return link.is_visible() and link.bounding_box()["x"] >= 0

    if not _wait_until(opened, lambda: not is_on_screen()):
        return ["the menu is open before it is asked for"]
    opened.page.locator("button.primary-toggle:visible").first.click()
    return [] if _wait_until(opened, is_on_screen) else ["the menu does not open"]


# In this order, since any step may cause a request. The menu is the same on every page.
PAGE_CHECKS = [
    check_maths,
    check_figures,
    check_outputs,
    check_sliders,
    check_links,
    check_solutions,
    check_phone_width,
    check_requests_and_scripts,
]


def search_site(opened, word):
    """Search as a reader would, and return the URLs of the results."""
    opened.page.locator("button.search-button__button:visible").first.click()
    box = opened.page.locator("input[name=q]:visible").first
    box.fill(word)
    box.press("Enter")
    opened.page.wait_for_url("**/search.html?*")
    opened.page.wait_for_selector("#search-status:text-matches('found')")
    return opened.evaluate_all("#search-hits a", "e => e.href")


def download_notebook(opened, output_directory, kind):
    """Save the page's "notebook" or its "solutions" through the download menu."""
    opened.page.locator(".dropdown-download-buttons > button").hover()
    with opened.page.expect_download() as started:
        opened.page.locator(f".btn-download-{kind}-button").click()
    path = output_directory / started.value.suggested_filename
    started.value.save_as(path)
    return path


def read_embedded_notebooks(path):
    """Return the notebooks in a page's download menu, by name. This needs no browser."""
    matches = re.findall(r'hidden download="(.*?)" href="data:.*?,(.*?)"', path.read_text("utf-8"))
    return {name: nbformat.reads(b64decode(content).decode(), 4) for name, content in matches}


def check_notebook_text(notebook):
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    matches = [*RAW_MYST.finditer(prose), *re.finditer(r"\]\((?!https?:)\S+\.(md|html)|@@", prose)]
    problems = [f"not plain Markdown: {prose[match.start() :][:60]}" for match in matches]
    return problems + ([] if "[plots]" in notebook.cells[0].source else ["no installation note"])


def _wait_until(opened, condition):
    for _ in range(10 * opened.timeout_seconds):
        if condition():
            return True
        opened.page.wait_for_timeout(100)
    return False


@cache
def _read_anchors(path):
    return {tag["id"] for tag in BeautifulSoup(path.read_bytes(), "html.parser").select("[id]")}
