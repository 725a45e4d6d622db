"""Each position of a slider shows the right numbers and names."""

import html
import json

import numpy as np
import pytest

from tests.helpers.studies import (
    MARKUP_NAMES,
    TWO_CANDIDATES,
    make_known_study,
    make_random_study,
    make_tied_study,
)
from vrsel import FoldErrors, sliders

SLIDERS = [lambda study: sliders.ranking(study.fold_errors(0)), sliders.study]


def get_steps(slider):
    return {step.label: step.args for step in slider.figure.layout.sliders[0].steps}


@pytest.mark.parametrize("make_slider", SLIDERS)
def test_sliders_show_names_as_typed(make_slider):
    slider = make_slider(make_random_study(MARKUP_NAMES))
    ticks = slider.figure.layout.yaxis.ticktext
    assert {html.unescape(tick) for tick in ticks} == set(MARKUP_NAMES)
    assert not set("<$") & set("".join(ticks))
    assert "<b>a" not in slider._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize("make_slider", SLIDERS)
def test_a_slider_of_500_candidates_is_small(make_slider):
    bundle = make_slider(make_random_study([f"model {i}" for i in range(500)]))._repr_mimebundle_()
    assert len(bundle["text/html"]) < 30_000
    assert "http" not in bundle["text/html"]
    assert json.dumps(bundle["application/vnd.plotly.v1+json"], allow_nan=False)


def test_the_ranking_slider_passes_the_change_of_winner():
    positions = get_steps(sliders.ranking(TWO_CANDIDATES))
    for label, (traces, layout, _) in positions.items():
        order = ["A", "B"] if float(label) < 8 else ["B", "A"]
        assert layout["yaxis.ticktext"] == order
        assert traces["x"][1][order.index("A")] == pytest.approx(0.0025 * float(label))
    assert max(map(float, positions)) > 8


def test_the_study_slider_moves_counts_and_regret():
    positions = get_steps(sliders.study(make_known_study(), [0, 1], "std"))
    assert positions["0"][0]["x"][0] == [4, 0]
    assert positions["1"][0]["x"][0] == [0, 4]
    assert "1.00" in positions["1"][1]["title.text"]


@pytest.mark.parametrize("m", [2, 3, 5])
def test_the_correlation_slider_agrees_with_the_covariance_matrix(m):
    for label, (traces, layout, _) in get_steps(sliders.correlations(m)).items():
        rho1 = float(label)
        for rho2, true, expected in zip(traces["x"][0], *traces["y"], strict=True):
            covariance = rho2 + np.kron(np.eye(m), np.array([[1, rho1], [rho1, 1]]) - rho2)
            assert np.linalg.eigvalsh(covariance).min() > -1e-9
            assert (true, expected) == pytest.approx(
                (covariance.mean(), 1 - covariance.mean()), abs=1e-4
            )
            if abs(true - expected) > 1e-4:
                assert (expected > true) == (rho2 <= layout["shapes[0].x1"] + 1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sliders.ranking(TWO_CANDIDATES, []), "at least one"),
        (lambda: sliders.ranking(TWO_CANDIDATES, [-1]), "lam must"),
        (lambda: sliders.correlations(1), "2 or more"),
    ],
)
def test_invalid_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_failed_candidate_is_marked():
    errors = FoldErrors({"bad": [0.0] * 5 + [np.nan], "good": [0.1, 0.2] * 3})
    assert sliders.ranking(errors).figure.data[1].text == ("0.1500", "failed")


def test_shown_counts_sum_to_the_repetitions():
    assert sliders.study(make_tied_study(), [0]).figure.data[0].x == (4, 3, 3)


def test_no_regret_is_shown_from_too_few_test_rows():
    slider = sliders.study(make_known_study(test_rows=10), [0, 10])
    assert "not measured" in slider.figure.layout.title.text and "nan" not in slider.description
    assert json.dumps(slider._repr_mimebundle_()["application/vnd.plotly.v1+json"], allow_nan=False)
