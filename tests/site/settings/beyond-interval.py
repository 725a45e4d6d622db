# ruff: noqa: F821
n = 62
level = 0.9
rule_count = 10
repetitions = 20
candidates = {
    "my logistic": LogisticRegression(alpha=10),
    "unseeded tree": DecisionTreeClassifier(),
}
