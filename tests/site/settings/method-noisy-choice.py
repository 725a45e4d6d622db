# ruff: noqa: F821
n = 90
seed = 3
repetitions = 10
candidates = {"my Bayes": GaussianNB(), "my tree": DecisionTreeClassifier(random_state=0)}
