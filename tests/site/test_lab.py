"""`make lab` opens a directory of the book's notebooks, and they work in JupyterLab."""

import contextlib
import os
import re
import secrets
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest
from playwright.sync_api import expect

from book._tools.grader.release.assignment import load_assignments
from tests.helpers import site_checks
from tests.helpers.book_pages import PAGES_WITH_CODE, ROOT, SITE

pytestmark = [pytest.mark.site, pytest.mark.xdist_group("lab")]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """`make lab` on loopback, in a temporary directory. Yields (directory, url, token)."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    directory = home / "notebooks"
    options = "--no-browser --allow-root --ip=127.0.0.1 --LabApp.extension_manager=readonly"
    command = ["make", "ENV=", f"BIN={Path(sys.executable).parent}", "lab"]
    env = {"JUPYTER_TOKEN": token, "JUPYTER_CONFIG_DIR": str(home / "user")}
    log = home / "log"
    with (
        log.open("w") as stderr,
        subprocess.Popen(
            [*command, f"LAB_OPTIONS=--folder='{directory}' {options}"],
            cwd=ROOT,
            env=os.environ | env,
            stderr=stderr,
            start_new_session=True,
        ) as server,
    ):
        try:
            for _ in range(600):
                if url := re.search(r"http://127\.0\.0\.1:\d+/", log.read_text()):
                    break
                with contextlib.suppress(subprocess.TimeoutExpired):
                    server.wait(1)
            assert url, log.read_text()
            yield directory, url[0], token
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGTERM)


def test_the_directory_holds_the_downloads_and_the_released_assignments(lab):
    directory = lab[0]
    for page in PAGES_WITH_CODE:
        for name, notebook in site_checks.read_embedded_notebooks(SITE / f"{page}.html").items():
            (path,) = directory.rglob(name)
            assert nbformat.read(path, 4).cells == notebook.cells
    for assignment in load_assignments():
        path = directory / "assignments" / f"{assignment.name}.ipynb"
        assert nbformat.read(path, 4).cells == assignment.released.cells


def test_every_link_leads_to_a_notebook_and_its_heading(lab):
    def read_prose(path):
        cells = nbformat.read(path, 4).cells
        return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")

    texts = {path.resolve(): read_prose(path) for path in lab[0].rglob("*.ipynb")}
    links = [
        ((path.parent / name).resolve() if name else path, unquote(anchor))
        for path, text in texts.items()
        for name, anchor in re.findall(r"\]\(([\w./-]+\.ipynb|(?=#))#?([^)\s]*)\)", text)
    ]
    assert len(links) > 200
    for target, anchor in links:
        headings = re.findall(r"^#+ (.*)", texts[target].replace("\\", ""), re.M)
        assert anchor in ["", *(heading.replace(" ", "-") for heading in headings)], target


def test_a_student_runs_a_chapter_and_opens_a_solution(browser, lab):
    _, url, token = lab
    with browser.new_context(viewport=site_checks.DESKTOP) as context:
        context.set_default_timeout(180_000)
        context.route(
            lambda request_url: not request_url.startswith(url), lambda route: route.abort()
        )
        page = context.new_page()
        page.goto(f"{url}?token={token}")
        panel = page.locator(".jp-NotebookPanel:visible")
        panel.locator("a[href*='-criterion.ipynb']").click()
        panel.locator(".jp-CodeCell").first.wait_for()
        page.get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        rail = panel.locator(".slider-rail-touch-rect").first
        rail.wait_for(state="attached")
        expect(panel.get_by_text("[*]:")).to_have_count(0, timeout=180_000)
        expect(panel.locator("[data-mime-type$='jupyter.stderr'], mjx-merror")).to_have_count(0)
        assert panel.locator(".jp-RenderedImage img").count()
        assert panel.locator("mjx-container").count()

        plot = panel.locator(".js-plotly-plot").first
        rail.scroll_into_view_if_needed()
        before = plot.locator(".slider-label").first.text_content()
        rail.click(position={"x": 0.97 * rail.bounding_box()["width"], "y": 10})
        expect(plot.locator(".slider-label").first).not_to_have_text(before)
        page.set_viewport_size({"width": 1100, "height": 900})
        page.wait_for_timeout(1000)  # for the redraw, which can flatten the plot
        assert plot.locator(".main-svg").first.bounding_box()["height"] > 250

        link = panel.locator("a[href*='-solutions.ipynb']").last
        title = link.text_content()
        link.click()
        expect(panel.locator("h3", has_text=title)).to_be_in_viewport(timeout=60_000)
