"""An on-disk cache of task results, keyed by the settings, code and libraries behind them."""

import ast
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import joblib

CACHE_ROOT = Path("_build/experiments")
LIBRARIES = ("scikit-learn", "numpy", "scipy", "pandas")
_DOCUMENTED_NODES = (ast.Module, ast.ClassDef, ast.FunctionDef)


def get_library_versions(names: Iterable[str] = LIBRARIES) -> dict[str, str]:
    """Return the installed version of each distribution in ``names``."""
    return {name: version(name) for name in names}


def hash_source(modules: Iterable[ModuleType]) -> str:
    """Hash the code of ``modules``, without comments, docstrings or formatting.

    A package includes all of its submodules. Imports are not followed.
    """
    syntax_trees = []
    for module in modules:
        path = Path(str(module.__file__))
        paths = sorted(path.parent.rglob("*.py")) if path.name == "__init__.py" else [path]
        syntax_trees += [_dump_without_docstrings(path.read_text("utf-8")) for path in paths]
    return joblib.hash(syntax_trees)


def _dump_without_docstrings(source: str) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED_NODES) and ast.get_docstring(node):
            del node.body[0]
    return ast.dump(tree)


class Cache:
    """A directory with one file for each finished call of a function.

    The directory's name is a hash of ``settings``, the code of ``modules`` and the versions of
    `LIBRARIES`. A change to any of them starts an empty directory.

    Parameters
    ----------
    name : str
        The subdirectory of ``root``, such as ``"everyday/predictions"``.
    settings : object, optional
        Picklable values that the results depend on, other than the function's arguments.
    modules : iterable of modules, optional
        The modules and packages whose code the results depend on.
    root : Path, default=CACHE_ROOT
        The parent directory of all caches.
    """

    def __init__(
        self,
        name: str,
        *,
        settings: object = None,
        modules: Iterable[ModuleType] = (),
        root: Path = CACHE_ROOT,
    ):
        key = joblib.hash((settings, hash_source(modules), get_library_versions()))
        self.directory = root / name / key[:12]

    def get_path(self, function: Callable[..., object], *arguments: object) -> Path:
        """Return the path of the result of ``function(*arguments)``, which may not exist yet."""
        # Each argument is hashed alone: a pickled tuple differs when two items are one object.
        key = joblib.hash(" ".join(joblib.hash(argument) for argument in arguments))
        return self.directory / f"{function.__name__}-{key}.joblib"

    def get_or_compute[Result](self, function: Callable[..., Result], *arguments: object) -> Result:
        """Return ``function(*arguments)``, and call it only if its result is not in the cache."""
        path = self.get_path(function, *arguments)
        if path.exists():
            return joblib.load(path)
        result = function(*arguments)
        _write_atomically(path, result)
        return result


def _write_atomically(path: Path, result: object) -> None:
    """Write ``result`` to ``path``, so that an interrupt leaves no partial file there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".writing-") as temporary_directory:
        temporary_path = Path(temporary_directory, path.name)
        joblib.dump(result, temporary_path, compress=3)
        temporary_path.replace(path)
