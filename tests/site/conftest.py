"""A headless browser, and a way to run notebooks away from the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers.site_checks import DESKTOP, OpenedPage


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.fail("These checks need `chromium` on the PATH (Debian: apt install chromium).")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Call with a built page's path to open it."""
    with browser.new_context(viewport=DESKTOP, reduced_motion="reduce") as context:
        yield lambda path: OpenedPage(context, path)


@pytest.fixture(scope="session")
def run_notebook(tmp_path_factory, pytestconfig):
    """Call with a notebook to run it in its directory, on the package's wheel."""
    packages = tmp_path_factory.mktemp("packages")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", packages, pytestconfig.rootpath], check=True)
    no_data_environment = {"VRSEL_DATA": str(tmp_path_factory.mktemp("no-data"))}

    def execute_notebook(path, has_data=True):
        env = os.environ | {"PYTHONPATH": str(packages)} | ({} if has_data else no_data_environment)
        code = "from nbclient.cli import main; main()"
        command = [sys.executable, "-c", code, "--inplace", "--timeout=300", path.name]
        return subprocess.run(command, cwd=path.parent, env=env, capture_output=True, text=True)

    return execute_notebook
