"""Run a submission and its tests, and award the automatic points."""
