import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster

from ada_gui.core.errors import AdaError
from ada_gui.core.recipe import Recipe
from ada_gui.vision.patch_store import PatchStore
from ada_gui.workflows.cluster import prepare_on_cluster
from ada_gui.workflows.prepare import extraction_cost

RECIPE = Recipe(patches=30)


def test_a_cluster_fills_the_cache_though_a_worker_is_killed(sample_dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "shared"))
    settings = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_one_midway(step):
            if victims and 0 < step.done < step.total:
                os.kill(victims.pop(), signal.SIGKILL)

        ready = prepare_on_cluster(
            sample_dataset, cluster.scheduler_address, RECIPE, progress=kill_one_midway
        )
        address = cluster.scheduler_address
    assert not victims
    assert len(ready.images) == 60
    assert extraction_cost(sample_dataset, RECIPE).images == 0

    remote = PatchStore(RECIPE).load(sample_dataset.images[0])
    monkeypatch.setenv("ADA_CACHE_DIR", str(tmp_path / "local"))
    assert np.abs(remote - PatchStore(RECIPE).load(sample_dataset.images[0])).mean() < 1e-3

    monkeypatch.setattr("ada_gui.workflows.cluster.CONNECT_SECONDS", 0.2)
    with pytest.raises(AdaError, match="no Dask scheduler answers"):
        prepare_on_cluster(sample_dataset, address, RECIPE)
