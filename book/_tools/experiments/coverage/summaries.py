"""Reduce the records of a cell to one row for each statement, metric and method."""

import numpy as np
import pandas as pd

KEYS = ["statement", "metric", "method"]


def _summarize_intervals(records: pd.DataFrame) -> dict[str, float]:
    errors, stated = records["estimate"] - records["true"], records.dropna(subset="low")
    is_covered = stated["true"].between(stated["low"] - 1e-9, stated["high"] + 1e-9)
    widths = stated["high"] - stated["low"]
    return {
        "no interval": 1 - len(stated) / len(records),
        "coverage": is_covered.mean(),
        "lowest coverage": is_covered.groupby(stated["population"]).mean().min(),
        "width": widths.mean(),
        "median width": widths.median(),
        "bias": errors.mean(),
        "rmse": np.sqrt((errors**2).mean()),
    }


def _summarize_contenders(records: pd.DataFrame) -> dict[str, float]:
    is_kept, scores = np.stack(records["is_kept"]), np.stack(records["scores"])
    populations = records["population"].to_numpy()
    mean_scores = pd.DataFrame(scores).groupby(populations).transform("mean").to_numpy()
    has_best, has_average_best = (
        (is_kept & (each >= each.max(axis=1, keepdims=True) - 1e-12)).any(axis=1)
        for each in (scores, mean_scores)
    )
    return {
        "coverage": has_best.mean(),
        "lowest coverage": pd.Series(has_best).groupby(populations).mean().min(),
        "average best kept": has_average_best.mean(),
        "contenders": is_kept.sum(axis=1).mean(),
        "candidates": is_kept.shape[1],
    }


def summarize_records(records: pd.DataFrame) -> pd.DataFrame:
    """Return the summary of one cell's ``records``."""
    rows = []
    for key, group in records.groupby(KEYS, sort=False):
        if key[0] == "sample size":
            summary = {"width / margin": group["width_ratio"].median()}
        elif key[0] == "contenders":
            summary = _summarize_contenders(group)
        else:
            summary = _summarize_intervals(group)
        rows.append(dict(zip(KEYS, key, strict=True)) | {"samples": len(group)} | summary)
    return pd.DataFrame(rows)
