"""Format lists, tables and warnings for users."""

import warnings
from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd


def emit_warning(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn, and point at the line from which the user called the package."""
    warnings.warn(message, category, skip_file_prefixes=(str(Path(__file__).parents[1]),))


def join_truncated(items: Sequence[str], max_count: int = 10, separator: str = ", ") -> str:
    """Join the first ``max_count`` items, and count the rest."""
    remainder = [f"and {len(items) - max_count} more"] if len(items) > max_count else []
    return separator.join([*items[:max_count], *remainder])


def format_label(label: object) -> str:
    """Return a class label or a name as text. A whole number has no decimal point."""
    is_whole_float = isinstance(label, float | np.floating) and float(label).is_integer()
    return f"{label:z.0f}" if is_whole_float else str(label)


def format_html_table(frame: pd.DataFrame) -> str:
    """Return HTML that shows the table's labels as typed, never as markup or as maths."""
    escaped = frame.rename(index=lambda name: escape(str(name)), columns=lambda c: escape(str(c)))
    html = escaped.to_html(escape=False, max_rows=60, max_cols=20, float_format="{:.4g}".format)
    return escape_math(html)


def escape_math(html: str) -> str:
    """Break up MathJax's delimiters, so that it leaves the text alone."""
    return html.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
