"""Run the regret benchmark, and store its results in the package. Run it again to resume."""

from book._tools.experiments.benchmark_file import Regrets, write_benchmark
from book._tools.experiments.regret import plan, rules
from book._tools.experiments.regret.predictions import get_draw
from book._tools.experiments.runner import run_tasks


def evaluate_sample(stage: str, name: str, n: int, draw_index: int) -> Regrets:
    """Return one sample's regrets, for each pool."""
    pools = rules.split_pools(get_draw(name, n, draw_index), plan.make_pools())
    return {(stage, n, name, draw_index, pool.name): rules.compute_regrets(pool) for pool in pools}


def main() -> None:
    """Evaluate every sample, and write the stored file."""
    samples = [(stage, *draw) for stage in plan.DATA_SETS for draw in plan.list_draws(stage)]
    regrets: Regrets = {}
    for sample_regrets in run_tasks(evaluate_sample, samples, n_jobs=-1):
        regrets |= sample_regrets
    write_benchmark("benchmark.npz", regrets, rules.FIT_COUNTS, plan.get_settings())


if __name__ == "__main__":
    main()
