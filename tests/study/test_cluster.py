import os
import socket

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

from composite_core import Settings, Study
from composite_core.detectors.trainer import TRAINING, Trainer
from composite_core.errors import CompositeError, InputError
from composite_core.features.extraction import Extractor
from composite_core.study.pipeline import cluster, shards

SETTINGS = Settings(size=112, proposer="head", proposals=20)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as local,
        Client(local, set_as_default=False) as connected,
    ):
        yield connected


def test_a_cluster_that_loses_a_worker_gives_the_results_of_one_machine(
    small_demo, study_of, client, monkeypatch, tmp_path
):
    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "alone"))
    alone = study_of(small_demo.dataset, SETTINGS).run()

    monkeypatch.setenv("COMPOSITES_CACHE", str(tmp_path / "shared"))
    monkeypatch.setattr(shards, "PHOTOS_PER_SHARD", 2)
    monkeypatch.setattr(Extractor, "_network", lambda _: pytest.fail("The client saw a photo"))
    trained_here, train = [], Trainer._train
    monkeypatch.setattr(Trainer, "_train", lambda s, c: (trained_here.extend(c), train(s, c)))
    workers, killed, stages = set(client.run(os.getpid).values()), [], set()

    def progress(stage, done, total):
        stages.add(stage)
        if stage == "Looking at photos" and 0 < done < total and not killed:
            killed.append(min(workers))
            psutil.Process(killed[0]).kill()
        if stage == "Validating and testing":
            assert not trained_here

    spread = study_of(small_demo.dataset, SETTINGS).run(
        progress=progress, scheduler=client.scheduler.address
    )
    assert killed and os.getpid() not in workers and TRAINING in stages
    assert spread.tasks == alone.tasks == ["object_attribute", "region_attribute", "triplet"]
    for task in alone.tasks:
        ours, theirs = spread.results(task), alone.results(task)
        pd.testing.assert_frame_equal(ours.margins, theirs.margins, atol=1e-6)
        pd.testing.assert_frame_equal(ours.composites, theirs.composites, atol=1e-6)
    assert spread.record["grounding"] == alone.record["grounding"]


def test_a_worker_without_the_shared_folders_says_so(small_demo, client):
    with cluster.executor(client.scheduler.address, "demo", SETTINGS, ()) as execute:
        execute.site.marker.rmdir()
        with pytest.raises(InputError, match="storage that all machines have"):
            execute(small_demo.workspace(), print, [[1]], "Printing")


def test_a_lost_scheduler_is_told_during_a_stage_and_before_the_next(small_demo, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 2)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local,
        cluster.executor(local.scheduler_address, "demo", SETTINGS, ()) as execute,
    ):
        workspace = small_demo.workspace(SETTINGS, lambda *_: local.close())
        for _ in range(2):
            with pytest.raises(CompositeError, match="The cluster failed while printing"):
                execute(workspace, print, [[1]], "Printing")
            execute.client.close()  # As Dask does, once it has given up on connecting again.


def test_an_address_without_a_scheduler_is_refused(small_demo, composites, monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.5)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        status, _, said = composites("run", small_demo.name, "--scheduler", address)
    assert status == 2
    assert "No Dask scheduler answers" in said
    assert Study(small_demo.name).runs
