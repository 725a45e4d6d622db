"""Repeat a selection many times, and judge it by counts and by regret."""

from vrsel.studies._benchmark import Benchmark, benchmark, certainty, everyday
from vrsel.studies._coverage import load_coverage
from vrsel.studies._experiments import (
    EXPERIMENTS,
    PUBLISHED,
    experiment,
    lineup,
    origin,
    paper,
    source,
    stored,
)
from vrsel.studies._report import published, report
from vrsel.studies._runner import run
from vrsel.studies._study import Estimate, Study, Sweep, load

__all__ = [
    "EXPERIMENTS",
    "PUBLISHED",
    "Benchmark",
    "Estimate",
    "Study",
    "Sweep",
    "benchmark",
    "certainty",
    "everyday",
    "experiment",
    "lineup",
    "load",
    "load_coverage",
    "origin",
    "paper",
    "published",
    "report",
    "run",
    "source",
    "stored",
]
