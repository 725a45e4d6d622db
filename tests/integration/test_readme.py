"""The examples of the README and the guide run, and the README's figures are the stored ones."""

import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from book._tools.experiments.everyday.__main__ import HEADLINE
from vrsel import simulators, studies

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")


def extract_examples(text):
    return "\n".join(re.findall(r"```python\n(.*?)```", text, re.S))


def test_the_example_runs(capsys):
    exec(extract_examples(README), {})
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("Winner: LDA", "95% CI", "lam_from"))


@pytest.mark.parametrize("page", ["index.md", "beyond/guide.md"])
def test_the_books_short_examples_run(page):
    X, y = simulators.gaussians(120, 0)
    candidates = {"bayes": GaussianNB(), "tree": DecisionTreeClassifier()}
    names = {"X": X, "y": y, "candidates": candidates, "patient": np.arange(120) // 3}
    exec(extract_examples((ROOT / "book" / page).read_text("utf-8")), names)
    assert names["model"].score(X, y) > 0.75


def test_the_table_has_the_stored_regrets_of_the_figures_rules():
    metrics = "accuracy", "balanced accuracy"
    tables = [studies.everyday(metric).compare(HEADLINE, "confirmation") for metric in metrics]
    stored = [
        " | ".join(
            "{:.2f} ± {:.2f}".format(*t.loc[rule, ["regret", "regret error"]]) for t in tables
        )
        for rule in HEADLINE
    ]
    assert re.findall(r"^\|[^|]+\| (.*±.*) \|$", README.replace("−", "-"), re.M) == stored


def test_the_coverage_is_the_stored_one():
    rows = studies.load_coverage().query("method == 'vrsel'")
    lowest = np.floor(100 * rows.groupby("statement")["coverage"].min() + 1e-9)
    cells = ["confirmation, 200 rows", "confirmation, 1,000 rows"]
    real = rows[(rows["statement"] == "winner") & rows["cell"].isin(cells)]
    assert real["metric"].nunique() == 7
    assert f"in {real['coverage'].min():.0%} to {real['coverage'].max():.0%} of samples" in README
    assert f"covered {lowest['winner']:.0f}% or more in every cell" in README
    assert f"the best model in {lowest['contenders']:.0f}% or more" in README
    assert f"as little as {lowest['difference']:.0f}%" in README


def test_the_speed_is_the_speed_pages():
    (speed,) = re.findall(r"it was (.*? times) as fast", README)
    assert f"1,000 or 2,500 rows | `GridSearchCV` | {speed} |" in (
        ROOT / "book/practice/speed.md"
    ).read_text("utf-8")
