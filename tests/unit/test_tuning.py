"""Choosing λ from the fold errors, and the extended design."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from vrsel import BlockedCV, VarianceRegularizedSelector, evaluate, refit_rule, tuning


def by_loops(errors, g):
    inner = [np.delete(errors, [2 * i, 2 * i + 1], axis=1) for i in range(3)]
    unit = np.mean([e.std(axis=1) for e in inner]) / np.mean(
        [g(e.var(axis=1)) - g(0) for e in inner]
    )
    losses = {}
    for lam in unit * tuning.STRENGTHS:
        picks = [np.argmin(e.mean(axis=1) + lam * g(e.var(axis=1))) for e in inner]
        losses[lam] = sum(errors[pick, 2 * i : 2 * i + 2].sum() for i, pick in enumerate(picks))
    return min(losses, key=losses.get)


@pytest.mark.parametrize(
    ("name", "g"), [("variance", lambda v: v), ("std", np.sqrt), ("exp", np.exp)]
)
def test_auto_agrees_with_plain_loops(name, g):
    tables = np.random.default_rng(0).uniform(0.1, 0.3, (100, 4, 6))
    chosen = [tuning.choose_lam(table, name) for table in tables]
    assert chosen == pytest.approx([by_loops(table, g) for table in tables])
    assert 10 < np.count_nonzero(chosen) < 90


def test_the_penalty_s_units_and_failed_candidates_do_not_matter():
    for table in np.random.default_rng(1).uniform(0.1, 0.3, (30, 4, 6)):
        lam = tuning.choose_lam(table)
        assert tuning.choose_lam(table, lambda v: 50 * v + 3) == pytest.approx(lam / 50)
        assert tuning.choose_lam([*table, [0, 0, 0, 0, 0, np.nan]]) == lam


@pytest.mark.parametrize("table", [[[0.1] * 6], [[0.1, 0.2], [0.2, 0.1]], [[0.1] * 5, [0.3] * 5]])
def test_with_nothing_to_learn_lam_is_zero(table):
    assert tuning.choose_lam(table) == 0


def test_selector_and_refit_rule_use_the_chosen_lam():
    ks, changed = [1, 3, 5, 9, 15], 0
    for seed in range(8):
        X, y = make_classification(60, flip_y=0.4, random_state=seed)
        cv = BlockedCV(random_state=seed)
        candidates = {str(k): KNeighborsClassifier(k) for k in ks}
        model = VarianceRegularizedSelector(candidates, lam="auto", cv=cv).fit(X, y)
        assert model.lam_ == tuning.choose_lam(model.errors_.table)
        assert model.best_name_ == model.errors_.select(model.lam_) == model.errors_.select("auto")
        rule = refit_rule("auto")
        search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}, cv=cv, refit=rule)
        assert str(search.fit(X, y).best_params_["n_neighbors"]) == model.best_name_
        changed += model.lam_ > 0
    assert changed
    with pytest.raises(ValueError, match="or 'auto'; got 'best'"):
        refit_rule("best")


@pytest.mark.parametrize(("m", "n_blocks"), [(3, 4), (7, 8)])
def test_the_extended_design_adds_a_split_for_each_block(m, n_blocks):
    X, y = make_classification(50, random_state=0)
    cv = BlockedCV(m, extended=True, random_state=0)
    splits, block = list(cv.split(X, y)), cv.assign(X, y)
    assert len(splits) == cv.get_n_splits() == 2 * m + n_blocks
    np.testing.assert_equal(splits[: 2 * m], list(BlockedCV(m, random_state=0).split(X, y)))
    for b, (train, test) in enumerate(splits[2 * m :]):
        np.testing.assert_equal((train, test), (np.where(block != b)[0], np.where(block == b)[0]))
    with pytest.raises(ValueError, match="valid only"):
        evaluate({"5-NN": KNeighborsClassifier()}, X, y, cv=cv).ttest("5-NN", "5-NN")
