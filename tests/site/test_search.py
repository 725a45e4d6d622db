"""Search leads to the right page, from file://."""

import traceback
import warnings

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.naive_bayes import GaussianNB

from tests.helpers import site_checks
from tests.helpers.book_pages import SITE, TOC
from vrsel import CommitteeClassifier, compare, datasets, evaluate, studies

pytestmark = [pytest.mark.site, pytest.mark.xdist_group("search")]

X, Y = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
CANDIDATES = {"my model": GaussianNB()}
INVALID_CALLS = {
    "list": lambda: evaluate([GaussianNB()], X, Y),
    "class": lambda: evaluate({"logit": LogisticRegression}, X, Y),
    "regressor": lambda: evaluate({"lasso": Lasso()}, X, Y),
    "text": lambda: evaluate(CANDIDATES, np.full((40, 2), "female", dtype=object), Y),
    "gaps": lambda: evaluate(CANDIDATES, X * np.nan, Y),
    "measurements": lambda: evaluate(CANDIDATES, X, X[:, 0]),
    "unlabelled": lambda: evaluate(CANDIDATES, X, np.where(Y, np.nan, 1)),
    "groups": lambda: evaluate(CANDIDATES, X, Y, groups=np.arange(40) // 20),
    "lam": lambda: evaluate(CANDIDATES, X, Y).select(-2),
    "predict": lambda: compare(CANDIDATES, X, Y).predict(X),
    "unfitted": lambda: CommitteeClassifier(CANDIDATES).predict(X),
    "file": lambda: studies.load(__file__),
    "offline": lambda: datasets.load("magic"),
}


@pytest.fixture(scope="module")
def search_urls(browser):
    """Call with a query to get the results' URLs. The index is made once."""
    with browser.new_context() as context:
        page = site_checks.OpenedPage(context, SITE / "search.html").page
        yield lambda query: page.evaluate("q => search(q).map(hit => hit.entry.url)", query)


@pytest.mark.parametrize(
    ("query", "page", "max_rank"),
    [
        ("3×2", "method/partitioning", 1),
        ("3x2", "method/partitioning", 1),
        ("ρ", "method/variance", 3),
        ("rho", "method/variance", 3),
        ("Table 2", "method/variance", 3),
        ("λ", "method/criterion", 3),
        ("overfitting", "method/noisy-choice", 3),
        ("overfitting", "reference/notation", 3),
        ("hyperparameter", "reference/notation", 3),
        ("confidence interval", "beyond/interval", 3),
        ("confidence interval", "reference/notation", 3),
        ("Avila", "experiments/avila", 3),
        ("Avlia", "experiments/avila", 3),
        ("predict_proba", "reference/api", 1),
    ],
)
def test_a_query_leads_to_its_page(search_urls, query, page, max_rank):
    top_urls = search_urls(query)[:max_rank]
    assert any(f"{page}.html" in url for url in top_urls), top_urls


@pytest.mark.parametrize("case", INVALID_CALLS)
def test_an_error_leads_to_troubleshooting(search_urls, case, monkeypatch, tmp_path):
    monkeypatch.setenv("VRSEL_DATA", str(tmp_path))
    with warnings.catch_warnings(action="ignore"), pytest.raises(Exception) as raised:
        INVALID_CALLS[case]()
    last_lines = "".join(traceback.format_exception_only(raised.value))
    # The page lists a missing data set by the error's name, since its message has many forms.
    for query in [last_lines] if case == "offline" else [last_lines, str(raised.value)]:
        assert "troubleshooting.html#" in search_urls(query)[0], query


def test_a_reader_gets_snippets_and_working_links(open_page):
    opened = open_page(SITE / f"{TOC['root']}.html")
    assert len(site_checks.search_site(opened, "ρ")) > 3
    marks = opened.evaluate_all(
        "#search-hits li", "e => e.querySelector('mark')?.textContent ?? '-'"
    )
    assert all(mark.startswith(("ρ", "rho")) for mark in marks[:3])
    assert site_checks.check_links(opened) + site_checks.check_requests_and_scripts(opened) == []
