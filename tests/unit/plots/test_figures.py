"""Figures of splits, fold errors and studies show the right numbers and names."""

import subprocess
import sys

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text
from sklearn.model_selection import KFold, ShuffleSplit

from tests.helpers.studies import (
    MARKUP_NAMES,
    TWO_CANDIDATES,
    make_known_study,
    make_random_study,
    make_tied_study,
)
from vrsel import BlockedCV, FoldErrors, plots

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def book_style():
    with matplotlib.rc_context():
        plots.style()
        yield
    plt.close("all")


def get_drawn_text(figure):
    figure.canvas.draw()  # text that is taken for mathematics fails here
    return [text.get_text().replace(r"\$", "$") for text in figure.findobj(Text)]


def test_a_classifier_has_the_same_colour_in_every_pool():
    assert plots.colours(["SVM"])["SVM"] == plots.colours(["x", "tree", "svm"])["svm"]
    for known in ([], ["tree", "SVM", "5-NN"]):
        names = [*known, *map(str, range(14 - len(known)))]
        assert len(set(plots.colours(names).values())) == 14


@pytest.mark.parametrize(
    "cv",
    [KFold(5), ShuffleSplit(1, train_size=0.5, test_size=0.25), BlockedCV(5, stratify=False)],
)
def test_splits_draws_each_rows_role(cv):
    pairs = list(cv.split(np.zeros((40, 1))))
    image = plots.splits(iter(pairs)).images[0].get_array()
    for row, (train, test) in zip(image, pairs, strict=True):
        assert set(np.flatnonzero(row == 1)) == set(train)
        assert set(np.flatnonzero(row == 2)) == set(test)


def test_splits_sorted_by_block_are_solid_bands():
    cv, X = BlockedCV(stratify=False, random_state=0), np.zeros((40, 1))
    ax = plt.subplots()[1]
    assert plots.splits(cv.split(X), blocks=cv.assign(X), ax=ax) is ax
    assert not np.ptp(ax.images[0].get_array().reshape(6, 4, 10), axis=-1).any()


def test_fold_errors_draws_the_winner_first():
    ax = plots.fold_errors(TWO_CANDIDATES, lam=10)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["B", "A"]
    estimate, criterion = ax.lines
    assert list(estimate.get_xdata()) == pytest.approx([0.12, 0.10])
    assert list(criterion.get_xdata()) == pytest.approx([0.12, 0.125])
    assert ax.collections[1].get_offsets()[:, 0].tolist() == [0.05, 0.15] * 3


@pytest.mark.parametrize(("penalty", "crossing"), [("variance", 8), ("std", 0.4), (np.sqrt, 0.4)])
def test_path_is_bold_on_the_winner(penalty, crossing):
    a, b = (line for line in plots.path(TWO_CANDIDATES, penalty).lines if line.get_linewidth() > 4)
    np.testing.assert_allclose(a.get_xydata(), [[0, 0.10], [crossing, 0.12]])
    np.testing.assert_allclose(b.get_xydata(), [[crossing, 0.12], [1.5 * crossing, 0.12]])


def test_path_subtracts_lam_from_the_exponential_penalty():
    ax = plots.path(TWO_CANDIDATES, "exp", lam_max=10)
    assert list(ax.lines[0].get_ydata()) == pytest.approx([0.1, 0.1 + 10 * np.expm1(0.0025)])
    assert ax.get_ylabel() == "criterion − λ"


def test_study_figures_show_counts_and_regret_in_points():
    left, right = plots.counts_and_regret(make_known_study(), [(0, "std"), (1, "std")]).axes
    assert [bar.get_width() for bar in left.patches] == [4, 0, 0, 4]
    assert [bar.get_width() for bar in right.patches] == pytest.approx([0, 1])
    left, right = plots.sweep(make_known_study(), [10, 0, 5]).axes
    assert left.lines[0].get_xydata().tolist() == [[0, 4], [5, 4], [10, 0]]
    assert list(right.lines[-1].get_ydata()) == pytest.approx([0, 0, 1])


FIGURES = [
    lambda study: plots.fold_errors(study.fold_errors(0), lam=1).figure,
    lambda study: plots.path(study.fold_errors(0)).figure,
    lambda study: plots.counts_and_regret(study),
    lambda study: plots.sweep(study, [0, 1]),
]


@pytest.mark.parametrize("draw_figure", FIGURES)
def test_figures_show_names_as_typed(draw_figure):
    assert set(MARKUP_NAMES) <= set(get_drawn_text(draw_figure(make_random_study(MARKUP_NAMES))))


@pytest.mark.parametrize("draw_figure", FIGURES)
def test_500_candidates_with_failures_fit_in_a_figure(draw_figure):
    study = make_random_study([f"model {i}" for i in range(500)])
    study.errors[:, :3, 0] = np.nan
    study.errors[5] = np.nan
    figure = draw_figure(study)
    assert 1 <= len({text for text in get_drawn_text(figure) if text.startswith("model")}) <= 15
    assert figure.get_figheight() < 9


def test_a_failed_candidate_is_marked():
    errors = FoldErrors({"bad": [0.0] * 5 + [np.nan], "good": [0.1, 0.2] * 3})
    assert "bad (failed)" in get_drawn_text(plots.fold_errors(errors).figure)
    assert "(1 failed)" in get_drawn_text(plots.path(errors).figure)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.splits([]), "no splits"),
        (lambda: plots.splits([([True], [False])]), "row indices"),
        (lambda: plots.splits([([0], [5])], blocks=[0, 1]), "6 rows, but blocks has 2"),
        (lambda: plots.fold_errors(TWO_CANDIDATES, top=0), "top must"),
        (lambda: plots.path(TWO_CANDIDATES, lam_max=-1), "lam_max"),
        (lambda: plots.path(TWO_CANDIDATES, "cube"), "penalty must"),
        (lambda: plots.counts_and_regret(make_known_study(), []), "rules must hold at least one"),
        (lambda: plots.counts_and_regret(make_known_study(), [(1, "cube")]), "penalty must"),
    ],
)
def test_invalid_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_drawn_counts_sum_to_the_repetitions():
    left, _ = plots.counts_and_regret(make_tied_study(), [(0, "std")]).axes
    assert [text.get_text() for text in left.texts] == ["4", "3", "3"]


def test_no_regret_is_drawn_from_too_few_test_rows():
    study = make_known_study(test_rows=10)
    _, bars = plots.counts_and_regret(study).axes
    assert not bars.patches and "too few test rows" in bars.get_xlabel()
    _, curve = plots.sweep(study, [0, 10]).axes
    assert np.isnan(curve.lines[-1].get_ydata()).all() and "too few test rows" in curve.get_ylabel()


@pytest.mark.parametrize(("library", "module"), [("seaborn", "plots"), ("plotly", "sliders")])
def test_a_missing_library_names_the_extra(library, module):
    code = f"import sys; sys.modules[{library!r}] = None; from vrsel import {module}"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ".[plots]" in result.stderr.splitlines()[-1]
