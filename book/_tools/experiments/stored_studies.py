"""Recompute the studies that ship with the package, with a checkpoint for each in the cache."""

import sys
from collections.abc import Callable, Iterable, Mapping
from types import ModuleType

import vrsel
from book._tools.experiments.cache import Cache
from book._tools.experiments.runner import run_tasks
from vrsel import studies
from vrsel.datasets import DataUnavailableError
from vrsel.studies._experiments import RESULTS_DIRECTORY


def require_data_sets() -> None:
    """Exit with the cause if a data set is unavailable, before any study has started."""
    try:
        for name in studies.EXPERIMENTS:
            studies.source(name)
    except DataUnavailableError as error:
        sys.exit(str(error))


def recompute_studies(
    study_functions: Mapping[str, Callable[..., studies.Study]], modules: Iterable[ModuleType] = ()
) -> None:
    """Replace each stored study when its new run is complete.

    ``study_functions`` maps a name such as ``"paper/letter"`` to a function that takes the options
    of `vrsel.studies.run`. The checkpoints depend on the code of vrsel and of ``modules``.
    """
    cache = Cache("studies", modules=[vrsel, *modules])

    def recompute_study(name: str) -> None:
        checkpoint = cache.directory / f"{name}.npz"
        study = study_functions[name](n_jobs=-1, progress=True, checkpoint=checkpoint)
        study.save(RESULTS_DIRECTORY / f"{name}.npz")

    run_tasks(recompute_study, [(name,) for name in study_functions])
