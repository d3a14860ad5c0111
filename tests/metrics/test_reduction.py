"""The sums, against pandas on constructed logs."""

import multiprocessing
import os
import unicodedata
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import promptlab as lab
from promptlab.metrics.reduction import summed
from promptlab.read.log import open_log
from promptlab.read.settings import Settings
from tests.logs import table


def ragged_log(seed):
    """Attempts in no order, with gaps in every column."""
    chance = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [["new", "old"], [f"c{number}" for number in range(40)], [0, 1, 70]], names=["version", "case_id", "repeat"]
    ).to_frame(index=False)
    size = len(rows)
    rows["family"] = "f" + rows["case_id"].str[-1]
    rows["passed"] = pd.array(chance.random(size) < 0.6, "boolean")
    rows["error_type"] = chance.choice(["slow", "wrong"], size)
    rows["score"], rows["cost"] = chance.normal(size=size), chance.random(size)
    for column in "passed", "error_type", "score", "cost":
        rows[column] = rows[column].mask(chance.random(size) < 0.4)
    return rows.sample(frac=0.8, random_state=seed)


@pytest.mark.parametrize("seed", range(3))
def test_sums_of_shards_are_those_of_pandas(tmp_path, seed):
    rows = ragged_log(seed)
    for shard in range(3):
        rows.iloc[shard::3].to_json(tmp_path / f"{shard}.jsonl", orient="records", lines=True, double_precision=15)
    with ThreadPoolExecutor() as pool:
        sums = summed(open_log(tmp_path, Settings(), pool))

    cases = rows.groupby(["version", "case_id"])
    expected = {
        "attempts": cases.size(),
        "scored": cases["passed"].count(),
        "passes": cases["passed"].sum(),
        "total:score": cases["score"].sum(min_count=1),
        "least:score": cases["score"].min(),
        "most:score": cases["score"].max(),
        "total:cost": cases["cost"].sum(min_count=1),
    }
    found = sums.cases.set_index(["version", "case_id"])
    assert found["family"].to_dict() == cases["family"].first().to_dict()
    for name, values in expected.items():
        assert found[name].to_dict() == pytest.approx(values.astype(float).to_dict(), nan_ok=True)
    failed = rows[rows["passed"].eq(False).fillna(False)].fillna({"error_type": "(no type)"})
    keys = ["version", "case_id", "error_type"]
    assert sums.failures.set_index(keys)["failures"].to_dict() == failed.groupby(keys).size().to_dict()


@pytest.mark.parametrize("repeats", [[0, 1, 2], [0, 64, 128], [-1, 63, 10**12]])
def test_a_repeat_is_doubled_only_if_its_number_is(repeats):
    rows = pd.DataFrame({"version": "v", "case_id": "a", "repeat": repeats, "passed": False, "error_type": list("xyz")})
    assert summed(open_log(rows, Settings())).cases["attempts"].tolist() == [3]
    with pytest.raises(lab.InputError, match="twice"):
        summed(open_log(rows.assign(repeat=[*repeats[1:], repeats[2]]), Settings()))


@pytest.mark.parametrize("on_workers", [False, True])
def test_only_an_input_with_other_words_differs(tmp_path, on_workers):
    before = ["Où?", "one\ntwo", "padded", "the same", "first wording", None]
    after = [unicodedata.normalize("NFD", "Où?"), "one\r\ntwo", " padded \n", "the same", "second wording", "new"]
    for version, inputs in ("old", before), ("new", after):
        rows = pd.DataFrame({"version": version, "case_id": list("abcdef"), "passed": True, "input": inputs})
        rows.to_json(tmp_path / f"{version}.jsonl", orient="records", lines=True)
    with ThreadPoolExecutor() as pool:
        diff = lab.compare([tmp_path / "old.jsonl", tmp_path / "new.jsonl"], executor=pool if on_workers else None)
    assert diff.cases.query("input_differs")["case_id"].tolist() == ["e"]


def test_a_worker_in_another_folder_reads_the_users_files():
    for folder, rate in (".", 5), ("elsewhere", 20):
        table(f"{folder}/old.csv", id=str, passed=lambda i: i < 15)
        table(f"{folder}/new.csv", id=str, passed=lambda i, rate=rate: i < rate)
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, os.chdir, (Path("elsewhere").absolute(),)) as pool:
        remote = lab.compare(["old.csv", "new.csv"], executor=pool)
    assert remote.overall["delta"] == -0.5 and remote.notes == lab.compare(["old.csv", "new.csv"]).notes
