"""What the package may import. import-linter checks its layers, by `pyproject.toml`."""

import re
import subprocess
import sys
from pathlib import Path

import vrsel

PACKAGE = Path(vrsel.__file__).parent


def test_nothing_private_is_imported_from_scikit_learn():
    source = "\n".join(path.read_text("utf-8") for path in PACKAGE.rglob("*.py"))
    assert "from sklearn" in source
    assert not re.findall(r"sklearn[\w.]*(?:\._| import .*\b_)\w+", source)


def test_no_test_module_imports_another():
    sources = {path: path.read_text("utf-8") for path in Path(__file__).parents[1].rglob("*.py")}
    pattern = r"^\s*(?:from|import) tests\..*\btest_"
    assert [path for path, text in sources.items() if re.search(pattern, text, re.M)] == []


def test_importing_loads_no_plotting_or_book_library():
    code = "import sys, vrsel; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True)
    loaded = {name.partition(".")[0] for name in output.split()}
    heavy = {"matplotlib", "seaborn", "plotly", "IPython", "sphinx", "jupyter_book", "nbformat"}
    assert "vrsel" in loaded and not loaded & {*heavy, "dask", "distributed"}
