"""Make the notebooks, and open them. Options other than --folder go to JupyterLab."""

import argparse
import os
from pathlib import Path

from jupyterlab.labapp import LabApp

from book._tools.grader.release.assignment import load_assignments
from book._tools.grader.release.notebooks import write_notebooks
from book._tools.lab import builder, notebook_directory

ROOT = Path(__file__).resolve().parents[3]


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m book._tools.lab", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--folder", type=Path, default=ROOT / "notebooks", help="your folder")
    arguments, options = parser.parse_known_args()
    output_directory = arguments.folder.expanduser().resolve()

    print(
        f"Making your notebooks in {output_directory}. The first time is the slowest.", flush=True
    )
    build_directory = builder.build_notebooks(ROOT, ROOT / "_build" / "lab")
    write_notebooks(load_assignments(), build_directory / "assignments")
    for name in notebook_directory.update_notebooks(output_directory, build_directory):
        print(f"Kept your {name}. The book has a newer version: move yours away to get it.")

    paths = [str(ROOT / ".jupyter"), os.environ.get("JUPYTER_CONFIG_PATH")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, paths))
    start = [
        f"--ServerApp.root_dir={output_directory}",
        f"--LabApp.default_url=/lab/tree/{builder.CONTENTS_NOTEBOOK}",
    ]
    LabApp.launch_instance([*start, *options])


if __name__ == "__main__":
    main()
