"""The everyday benchmark: common classifiers on tables with text, missing values, rare classes."""
