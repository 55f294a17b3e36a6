"""A real Dask scheduler and two worker processes, on loopback."""

from dataclasses import replace

from distributed import LocalCluster

import cbr
from cbr.models.automl import rank_models
from cbr.models.plan import Plan, Priorities

SLOW_NEIGHBOURS = """
import time
from cbr.models import spaces
from cbr.models.kinds.neighbours import train_neighbours
from cbr.models.parts import Model

def train(*given, **options):
    time.sleep(0.1)  # so that the worker dies in the middle of a job
    return train_neighbours(*given, **options)

ADD = [Model("slow", train, spaces.neighbours)]
"""


def without_times(ranking):
    def timeless(entry):
        if not isinstance(entry, dict):
            return entry
        return {k: timeless(v) for k, v in entry.items() if not k.endswith(("_time", "sweep"))}

    return list(map(timeless, ranking.to_dicts()))


def test_a_cluster_ranks_the_same_though_a_worker_is_killed(pumps, tmp_path):
    (plugin := tmp_path / "slow.py").write_text(SLOW_NEIGHBOURS)
    plan = Plan(models=["slow", "knn"], plugins=[plugin], trials=4, fresh=True)
    priorities = Priorities({"train_time": 0, "predict_time": 0})
    with (
        cbr.open(pumps) as base,
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
    ):
        doomed = [cluster.workers[0].process.process]

        def killing_midway(items, label, total):
            for item in items:
                if label == "Tuning" and doomed:
                    doomed.pop().kill()
                yield item

        risky = replace(base, scheduler=cluster.scheduler_address, progress=killing_midway)
        remote = rank_models(risky, plan, priorities)
        local = rank_models(base, plan, priorities)
    assert not doomed and [entry.status for entry in remote.entries] == ["done"] * 5
    assert without_times(remote) == without_times(local)
