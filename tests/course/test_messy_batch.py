"""One batch through the command, with real kernels, small limits and, if possible, the sandbox."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import psutil
from nbformat import v4

from book._tools.grader.release import assignment
from tests.helpers.course import SOURCE, make_answered_notebook, write_submission

ROOT = Path(__file__).parents[2]
PROBE = """
import os, subprocess, sys, warnings
print("files:", [name for name in os.listdir() if name[0] != "."])
print("key:", os.environ.get("INSTRUCTORS_KEY"))
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", "CHILD_TAG"])
open("hw.ipynb", "w").close()
def double(x):
    warnings.warn("a mere warning")
    print("called with", x)
    return 2 * x
"""
# Each spoils `double`, so the 3 points for `square`, which comes later, must be kept.
FAILING_ANSWERS = {
    "loop": "def double(x):\n    while True:\n        try: print('on' * 50)\n        except: pass",
    "crash": "import os\ndef double(x):\n    return 4 if x == 2 else os._exit(1)",
    "exit": "exit()",
    "memory": "import time\nheap = [bytes([i]) * 20_000_000 for i in range(20)]\ntime.sleep(60)",
}
EXPECTED = {
    "'=SUM(A1)": ("ok", "5"),
    "学生甲 (17)": ("ok", "2"),
    "élève un (4021)": ("late + test deleted + test edited", "5"),
    "loop": ("timed out", "3"),
    "crash": ("kernel died", "3"),
    "exit": ("kernel died", "3"),
    "memory": ("out of memory", "3"),
    "corrected": ("kernel died", "5"),
    "corrupt": ("corrupt file", ""),
    "twice": ("several notebooks", ""),
}


def read_tree(export_directory):
    return {path: path.is_file() and path.read_bytes() for path in export_directory.rglob("*")}


def test_a_messy_batch(tmp_path, sandbox_error):
    (tmp_path / "sums.md").write_text(SOURCE)
    sums, export_directory = assignment.load_assignment(tmp_path / "sums.md"), tmp_path / "week 1"
    probing = make_answered_notebook(
        sums, {"write-double": PROBE.replace("CHILD_TAG", str(tmp_path))}
    )
    probing.cells += [v4.new_code_cell("print(In)"), v4.new_code_cell("input()")]
    write_submission(export_directory / "=SUM(A1)/hw.ipynb", probing)
    guessed = make_answered_notebook(
        sums, {"write-square": "square = lambda x: 9", "why": "<script>x</script>"}
    )
    write_submission(export_directory / "学生甲_17_assignsubmission_file_/hw1 (1).ipynb", guessed)
    tampered = make_answered_notebook(sums, {"double": None, "square": "pass"})
    write_submission(export_directory / "élève un_LATE_4021_998877_hw1.ipynb", tampered)
    for name, code in FAILING_ANSWERS.items():
        write_submission(
            export_directory / f"{name}.ipynb", make_answered_notebook(sums, {"write-double": code})
        )
    corrected = make_answered_notebook(
        sums, {"write-double": "import os\ndouble = lambda x: os._exit(1)"}
    )
    corrected.cells.append(v4.new_code_cell("%time double = lambda x: 2 * x"))
    write_submission(export_directory / "corrected.ipynb", corrected)
    (export_directory / "corrupt.ipynb").write_text('{"cells": [')
    write_submission(export_directory / "twice/hw1.ipynb", make_answered_notebook(sums))
    write_submission(export_directory / "twice/hw1 (1).ipynb", sums.released)
    before = read_tree(export_directory)

    command = [
        sys.executable,
        "-m",
        "book._tools.grader",
        "grade",
        export_directory,
        "--sources",
        tmp_path,
    ]
    process = subprocess.run(
        [
            *command,
            "--time-limit=6",
            "--memory-limit=300",
            *(["--no-sandbox"] if sandbox_error else []),
        ],
        cwd=ROOT,
        env=os.environ | {"INSTRUCTORS_KEY": "private"},
        capture_output=True,
        text=True,
    )

    assert process.returncode == 0, process.stderr
    assert "10/10" in process.stderr and "Traceback" not in process.stderr
    assert "loop: timed out" in process.stdout
    assert read_tree(export_directory) == before
    output = tmp_path / "week 1-graded"
    with (output / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {r["student"]: (r["status"], r["total"]) for r in csv.DictReader(file)} == EXPECTED

    pages = {path.name[:-16]: path.read_text("utf-8") for path in output.glob("feedback/*")}
    assert len(pages) == len(EXPECTED)
    for page in pages.values():
        assert not any(
            s in page for s in ["canary", "with 4321", "8642", "model answer", "<script"]
        )
    assert "a hidden test failed. Hint: Try a negative number." in pages["学生甲_17"]
    assert "canary" in (output / "marking.html").read_text("utf-8")
    probe_page = pages["SUM_A1"]
    assert all(text in probe_page for text in ["called with 2", "files: []", "key: None"])
    assert "Your function double ran out of time" in pages["loop"]
    processes = psutil.process_iter(["cmdline"])
    assert not [item for item in processes if (item.info["cmdline"] or [])[-1:] == [str(tmp_path)]]
