# ruff: noqa: F821
n = 120
z = 1
lam = 5
candidates = {"my Bayes": GaussianNB(), "SVM": SVC(), "logistic": LogisticRegression()}
