"""Time several methods for one job, in turn, and check that they agree."""

from collections.abc import Callable, Mapping
from time import process_time

import numpy as np
import pandas as pd

type Methods = Mapping[str, Callable[[], object]]

MIN_SECONDS = 2.0  # of CPU time for one job


def time_methods(
    methods: Methods, must_agree: bool = False, clock: Callable[[], float] = process_time
) -> pd.DataFrame:
    """Return CPU seconds by round and method. Each round begins with the next method.

    The rounds go on for `MIN_SECONDS`. Of several, the first is not counted, since it loads
    libraries. With ``must_agree``, the methods must return the same errors, to the last bit.
    """
    names, start = list(methods), clock()
    rounds: list[dict[str, float]] = []
    while not rounds or clock() - start < MIN_SECONDS:
        seconds, errors = {}, {}
        for name in np.roll(names, -len(rounds)).tolist():
            method_start = clock()
            errors[name] = methods[name]()
            seconds[name] = clock() - method_start
        for name in names[1:] if must_agree else ():
            np.testing.assert_array_equal(errors[name], errors[names[0]], f"{name} disagrees")
        rounds.append(seconds)
    return pd.DataFrame(rounds[1:] or rounds)
