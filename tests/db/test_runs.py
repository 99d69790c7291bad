from contextlib import closing
from dataclasses import replace

from mirror.db.store import Store
from mirror.values.runs import BaselineTiming, Marks, Work


def test_a_run_is_read_back_with_all_that_is_nested_in_it(load, flat, home, timed_run):
    load(flat())
    run = timed_run(100, marks=Marks(strict=True), work=Work(1, 2, 0.5))
    baselines = BaselineTiming("eager", 2e-4, 1.9e-4, 0.01), BaselineTiming("tf32", 1e-4, 1e-4)
    run = replace(run, timings=(replace(run.timings[0], baselines=baselines),))
    with closing(Store.open(home)) as store:
        store.add_run("kernelbot-matmul-v2-1", run)
        assert store.runs("kernelbot-matmul-v2-1") == [run]
