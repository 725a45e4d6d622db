# ruff: noqa: F821
import pandas as pd

from vrsel import simulators

features, classes = simulators.gaussians(600, 0)
rows = pd.DataFrame(features[:, :2], columns=["a", "b"]).mask(features[:, 2:4] > 2)
rows["site"] = ["north", "south"] * 300
rows["outcome"] = [["no", "yes"][index] for index in classes]
rows.sort_values("outcome").to_csv("my-data.csv", sep=";", decimal=",", index=False)
file, label, n, repetitions, checkpoint = "my-data.csv", "outcome", 60, 2, "my-study.npz"
candidates["my SVM"] = candidates.pop("SVM")
