"""The cache and the runner that the generators of stored results share."""

from types import ModuleType

import pytest

from book._tools.experiments import cache as cache_module
from book._tools.experiments.cache import Cache
from book._tools.experiments.runner import run_tasks


def make_module(path, source):
    path.parent.mkdir(exist_ok=True)
    path.write_text(source)
    module = ModuleType(path.stem)
    module.__file__ = str(path)
    return module


def test_an_interrupted_run_resumes_at_the_unfinished_task(tmp_path):
    calls = []

    def compute_square(value):
        calls.append(value)
        if calls == [1, 2]:
            raise KeyboardInterrupt
        return value**2

    tasks = [(1,), (2,), (3,)]
    with pytest.raises(KeyboardInterrupt):
        run_tasks(compute_square, tasks, cache=Cache("squares", root=tmp_path))
    assert run_tasks(compute_square, tasks, cache=Cache("squares", root=tmp_path)) == [1, 4, 9]
    assert calls == [1, 2, 2, 3]


def test_workers_fill_the_cache_and_results_keep_the_task_order(tmp_path):
    cache = Cache("powers", root=tmp_path)
    assert run_tasks(pow, [(2, 3), (3, 2), (2, 2)], cache=cache, n_jobs=2) == [8, 9, 4]
    assert cache.get_path(pow, 3, 2).exists()
    assert cache.get_or_compute(max, 3, 2) == 3


def test_a_failed_write_leaves_no_file(tmp_path):
    class Unpicklable:
        def __reduce__(self):
            raise OSError("No space left on device")

    cache = Cache("objects", root=tmp_path)
    with pytest.raises(OSError, match="No space"):
        cache.get_or_compute(Unpicklable)
    assert list(cache.directory.iterdir()) == []


def test_the_key_depends_on_settings_and_library_versions(monkeypatch):
    directory = Cache("a", settings={"seed": 0}).directory
    assert Cache("a", settings={"seed": 0}).directory == directory
    assert Cache("a", settings={"seed": 1}).directory != directory
    monkeypatch.setattr(cache_module, "version", lambda name: "0.0")
    assert Cache("a", settings={"seed": 0}).directory != directory


def test_the_key_depends_on_a_submodules_code_but_not_on_its_comments(tmp_path):
    package = make_module(tmp_path / "package" / "__init__.py", "")

    def get_directory(source):
        make_module(tmp_path / "package" / "submodule.py", source)
        return Cache("a", modules=[package]).directory

    directory = get_directory("def f():\n    return 1")
    assert get_directory('def f():\n    "Docstring."\n    return 1  # comment') == directory
    assert get_directory("def f():\n    return 2") != directory
