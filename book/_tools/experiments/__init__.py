"""The generators of the stored results. All of them use `cache.Cache` and `runner.run_tasks`."""
