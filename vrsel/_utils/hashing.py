"""Hash data by value, and estimators by their parameters and their code."""

import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np
from joblib.hashing import NumpyHasher
from scipy.sparse import issparse

from vrsel._utils.types import Data

_CACHED_FUNCTION_TYPE = type(cache(len))
_INSTALL_DIRECTORIES = {"site-packages", "dist-packages"}


def hash_data(*data: Data) -> str:
    """Hash the data's values. Their layout in memory may differ when a run is resumed."""
    return joblib.hash(tuple(map(_get_values, data)))


def _get_values(data: Data) -> object:
    if issparse(data):
        data = data.tocsr().sorted_indices()
        return data.shape, data.data, data.indices, data.indptr
    if hasattr(data, "columns"):
        return [(name, _get_values(data[name].to_numpy())) for name in data.columns]
    return np.ascontiguousarray(data) if hasattr(data, "shape") else data


class CodeHasher(NumpyHasher):
    """joblib's hasher, which also sees the version of a library and the code of anything else.

    Pickle names a function or a class, so an edit to its body, or to a global variable that it
    reads, would leave the hash unchanged.
    """

    def __init__(self) -> None:
        super().__init__()
        self.visited: dict[int, object] = {}  # holds each object, so that no id is reused

    def save(self, obj: Any) -> None:
        """Add ``obj`` to the hash."""
        if isinstance(obj, _CACHED_FUNCTION_TYPE):
            obj = [obj.__wrapped__]
        elif isinstance(obj, CodeType):
            obj = obj.co_code, obj.co_consts, obj.co_names
        elif isinstance(obj, frozenset):
            obj = set(obj)  # which joblib sorts
        elif isinstance(obj, property | cached_property | staticmethod | classmethod):
            obj = [getattr(obj, name, None) for name in ("fget", "func", "__func__")]
        elif isinstance(obj, dict) and "_skl_callbacks" in obj:  # they observe, and have state
            obj = {key: value for key, value in obj.items() if key != "_skl_callbacks"}
        elif isinstance(obj, ModuleType):
            obj = obj.__name__, _get_module_version(obj.__name__) or _read_source(obj)
        elif isinstance(obj, FunctionType | type):
            description: tuple = obj.__module__, obj.__qualname__
            if id(obj) not in self.visited:
                self.visited[id(obj)] = obj
                description += (_describe_code(obj),)
            obj = description
        super().save(obj)


@cache
def _get_module_version(module_name: str | None) -> str:
    """Return the version of an installed module's package, or "" for the user's own module."""
    package_name = str(module_name).partition(".")[0]
    package = sys.modules.get(package_name)
    path = Path(getattr(package, "__file__", None) or sysconfig.get_path("stdlib"))
    is_installed = _INSTALL_DIRECTORIES & {*path.parts} and package_name != "__main__"
    is_standard = path.is_relative_to(
        sysconfig.get_path("stdlib")
    )  # a user's module can shadow one
    if (
        is_installed
        or package_name == "vrsel"
        or (is_standard and package_name in sys.stdlib_module_names)
    ):
        return f"{package_name} {getattr(package, '__version__', '')}"
    return ""


def _read_source(module: ModuleType) -> bytes:
    return Path(module.__file__).read_bytes() if module.__file__ else b""


def _describe_code(definition: FunctionType | type) -> tuple:
    """Return what determines the behaviour of a function or a class."""
    closure = [cell.cell_contents for cell in getattr(definition, "__closure__", None) or ()]
    if version := _get_module_version(definition.__module__):
        return version, closure
    if isinstance(definition, type):
        members = {
            name: member
            for name, member in vars(definition).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
            if not (name.startswith("set_") and name.endswith("_request"))  # scikit-learn adds them
        }
        return definition.__bases__, members
    defaults = definition.__defaults__, definition.__kwdefaults__
    return definition.__code__, defaults, closure, _collect_globals(definition)


def _collect_globals(function: FunctionType) -> list[tuple[str, object]]:
    """Return the globals that a function names, and the attributes it names of a user's module."""
    names, namespaces, values = set(_iter_names(function.__code__)), [function.__globals__], []
    for namespace in namespaces:  # the loop appends to this list
        for name in sorted(names & namespace.keys()):
            values.append((name, value := namespace[name]))
            is_own = isinstance(value, ModuleType) and not _get_module_version(value.__name__)
            if is_own and all(vars(value) is not visited for visited in namespaces):
                namespaces.append(vars(value))
    return values


def _iter_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_names(constant)
