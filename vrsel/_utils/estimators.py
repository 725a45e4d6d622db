"""Walk nested estimators."""

from collections.abc import Iterator
from typing import Any


def is_estimator(value: object) -> bool:
    """Tell whether ``value`` is an estimator instance."""
    return hasattr(value, "get_params") and not isinstance(value, type)


def iter_nested(value: Any, ancestors: tuple = ()) -> Iterator[tuple[Any, tuple]]:
    """Yield ``value`` and everything inside it, depth first, each with its ancestor estimators."""
    yield value, ancestors
    if is_estimator(value) and not any(value is ancestor for ancestor in ancestors):
        value, ancestors = vars(value), (*ancestors, value)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from iter_nested(item, ancestors)
