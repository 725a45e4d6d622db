"""`studies.report`: its numbers, and which published counts stand beside them."""

import numpy as np
import pytest

from tests.helpers.studies import make_known_study, make_tied_study
from vrsel import studies


def test_a_published_count_stands_only_beside_its_own_settings():
    study = studies.paper("letter")
    rules = {"a": (0, "std"), "b": (5, "std"), "criterion 3": (0.5, "std"), "d": (10, "variance")}
    table = studies.report(study, rules, "letter")
    assert table.loc["SVM, published"].tolist() == ["473", "630", "–", "–"]
    assert table.loc["λ"].tolist() == ["0", "5 (the paper's)", "0.5 (yours)", "10 (ours)"]
    derived = studies.report(studies.paper("data1"), rules, "data1").loc["SVM, published"]
    assert derived.tolist() == ["699", "–", "–", "738 (derived)"]
    others = [
        study.subset(["tree", "SVM"]),
        studies.paper("letter", repetitions=999),
        studies.paper("letter", "modern"),
        studies.paper("magic"),
    ]
    for other in others:
        assert set(studies.report(other, rules, "letter").loc["SVM, published"]) == {"–"}


def get_counts(table, names):
    return table.loc[names].map(lambda cell: int(cell.split()[0]))


def test_a_list_of_lams_gives_a_column_for_each():
    table = studies.report(make_known_study(), np.array([0, 0.5]), penalty="std")
    assert table.to_dict("index") == {
        "A": {"λ = 0": "4 ± 0", "λ = 0.5": "0 ± 0"},
        "B": {"λ = 0": "0 ± 0", "λ = 0.5": "4 ± 0"},
        "A, change": {"λ = 0": "", "λ = 0.5": "-4 ± 0"},
        "regret (points)": {"λ = 0": "0.00 ± 0.00", "λ = 0.5": "1.00 ± 0.00"},
        "regret, change": {"λ = 0": "", "λ = 0.5": "+1.00 ± 0.00"},
    }


def test_another_target_has_its_change_and_no_published_count():
    assert studies.report(make_known_study(), [10], target="B").loc["B, change"].item() == "+4 ± 0"
    table = studies.report(studies.paper("letter"), [0], "letter", target="tree")
    assert not table.index.str.contains("published").any()


def test_the_most_stable_column_counts_the_smallest_variance():
    table = studies.report(make_known_study(), [0], most_stable=True)
    assert table["most stable"].tolist() == ["0 ± 0", "4 ± 0", "", "", ""]


def test_tied_counts_are_rounded_to_the_repetitions():
    table = studies.report(make_tied_study(), [0], most_stable=True)
    assert get_counts(table, ["A", "B", "C"]).T.to_numpy().tolist() == [[4, 3, 3]] * 2


@pytest.mark.parametrize("name", studies.PUBLISHED.index)
def test_stored_counts_sum_to_1000_and_agree_with_their_changes(name):
    study, target = studies.paper(name), studies.PUBLISHED["target"][name]
    table = studies.report(study, [0, 1, 4, 9], name)
    counts = get_counts(table, study.names)
    assert counts.sum().tolist() == [1000] * 4
    assert np.abs(counts.to_numpy().T - study.sweep([0, 1, 4, 9]).counts.to_numpy()).max() < 1
    changes = get_counts(table.iloc[:, 1:], [f"{target}, change"])
    assert (
        changes.iloc[0].tolist() == (counts.loc[target] - counts.loc[target].iloc[0]).tolist()[1:]
    )


def test_repetitions_without_a_pick_have_their_own_row():
    study = make_known_study()
    study.errors[0] = np.nan
    table = studies.report(study, [0], most_stable=True)
    assert get_counts(table, ["A", "B", "(all failed)"]).T.to_numpy().tolist() == [
        [3, 0, 1],
        [0, 3, 1],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "C"}, r"target must be one of \['A', 'B'\]; got 'C'"),
        ({"experiment": "iris"}, "experiment must be one of.*got 'iris'"),
        ({"penalty": "cube"}, "penalty must be"),
        ({"rules": [-1]}, "lam must be"),
        ({"rules": [(1, "std")]}, "lam must be"),
    ],
)
def test_invalid_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        studies.report(make_known_study(), **{"rules": [0]} | arguments)
