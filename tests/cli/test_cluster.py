"""`--scheduler`, on a local Dask cluster."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest

import promptlab as lab
from tests.logs import ASSISTANT

distributed = pytest.importorskip("distributed")
GATE = ("gate", "shards", "--baseline", "v7", "--candidate", "v8", "--format", "json")


def test_a_cluster_gives_the_same_verdict_even_if_a_worker_is_killed(cli):
    Path("shards").mkdir()
    frame = lab.load(ASSISTANT)
    for i in range(12):
        frame.iloc[i::12].to_csv(f"shards/{i}.csv", index=False)
    alone = cli(*GATE).json()
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        remote = (*GATE, "--scheduler", cluster.scheduler_address)
        killed = []

        def kill_a_busy_worker():
            while not any(worker.processing for worker in list(cluster.scheduler.workers.values())):
                time.sleep(0.005)
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], signal.SIGKILL)

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        assert cli(*remote).json() == alone and killed
        sides = ("--baseline", "v7", "--candidate", "v9")
        for command in ("rates", "shards"), ("rank", "shards"), ("history", "shards"), ("plan", "shards", *sides):
            assert cli(*command, *remote[-2:]).out == cli(*command).out != ""
        assert cli("init", "shards", "--out", "starter.toml", *remote[-2:]).code == 0
        assert cli("accept", "shards", *sides, "--ledger", "kept/ledger.jsonl", *remote[-2:]).code == 0
        for command in ("review", "shards", *sides), ("rank", "shards"), ("history", "shards"):
            page = (*command, "--out", f"{command[0]}.html")
            assert cli(*page, *remote[-2:]).out == cli(*page).out != ""
        frame.head(1).to_csv("shards/again.csv", index=False)
        result = cli(*remote)
        assert (result.code, result.out) == (2, "") and "given twice" in result.err


@pytest.mark.parametrize("command", ["gate", "review"])
def test_an_address_that_is_no_cluster_gives_no_verdict(cli, command):
    for version, rows in lab.load(ASSISTANT).groupby("version"):
        rows.to_csv(f"{version}.csv", index=False)
    result = cli(command, "v7.csv", "v8.csv", "--scheduler", "nowhere://")
    assert (result.code, result.out) == (2, "")
    assert "The cluster at nowhere:// failed" in result.err
