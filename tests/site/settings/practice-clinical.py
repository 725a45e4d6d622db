# ruff: noqa: F821
n = 500
threshold = 0.1
margin = 0.05
subgroup = "race"
classifiers = {
    "my <b>model</b>": LogisticRegression(),
    "boosted stumps": HistGradientBoostingClassifier(max_depth=1, max_iter=15),
}
