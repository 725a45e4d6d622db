# ruff: noqa: F821
n = 60
metrics = ["f1", "accuracy"]
positive = "FEMALE"
candidates = {"my <b>model</b>": LogisticRegression(), "3-NN": KNeighborsClassifier(3)}
model_to_save = "3-NN"
