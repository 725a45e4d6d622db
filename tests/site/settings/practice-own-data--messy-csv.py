# ruff: noqa: F821
# A reader's own file, with only the two settings that the chapter says to change.
file = "my table.csv"
label = "Side effect?"

_rng, _n = np.random.default_rng(0), 150
_dose = _rng.normal(50, 15, _n).round(1)
_risk = _dose + _rng.normal(0, 10, _n)
_messy = pd.DataFrame(
    {
        "Patient ID": [f"P-{number:04}" for number in _rng.permutation(_n)],
        "first visit": pd.Timestamp("2024") + pd.to_timedelta(_rng.integers(0, 400, _n), "D"),
        "dose (µg/kg)": _dose,
        " cost, in $": _rng.integers(10, 900, _n),
        "2024": _rng.choice(["north", "south, coast", "東"], _n),
        "smokes__now": _rng.choice([True, False], _n),
        "never filled in": np.nan,
        "notes": _rng.choice(["", 'said "fine"', "two\nlines"], _n, p=[0.9, 0.05, 0.05]),
        label: pd.cut(_risk, [-np.inf, 45, 60, np.inf], labels=["None", "mild", "severe"]),
    }
)
_messy.mask(_rng.random(_messy.shape) < 0.08).to_csv(
    file, index=False, sep=";", decimal=",", date_format="%d.%m.%Y", encoding="utf-8-sig"
)
