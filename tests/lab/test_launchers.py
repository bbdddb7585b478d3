import json
import os
from pathlib import Path

import numpy as np
import pytest
import yaml

from helpers import all_runs, normal, start


@pytest.mark.system
@pytest.mark.parametrize("launcher", [["joblib", "hydra.launcher.n_jobs=2"], ["submitit_local"]])
def test_launchers_run_third_party_plugins_within_the_cores(cli, client, fault, launcher):
    name, *options = launcher
    words = ["run", "-m", *fault, "k=1,9", f"hydra/launcher={name}", *options, "--json"]
    good, bad = sorted(cli(*words, status=1).json, key=lambda result: result["params"]["k"])
    assert good["metrics"]["threads"] <= max(1, os.cpu_count() // 2) and "too large" in bad["error"]
    assert sorted(run.info.status for run in all_runs(client)) == ["FAILED", "FINISHED"]
    assert len({run.data.tags["sweep"] for run in all_runs(client)}) == 1


def test_optuna_optimises_the_named_metric_past_a_failed_trial(cli, folder, fault):
    (folder / "fail").touch()
    search = ["run", "-m", *fault, "k=range(1,4)", "outputs=[]", "hydra/sweeper=optuna"]
    assert "sweep.metric" in cli(*search, status=2).err
    options = ["sweep.metric=distance", "hydra.sweeper.n_trials=12", "hydra.sweeper.sampler.seed=0"]
    said = cli(*search, *options, status=1)
    assert "lowest distance is 0, with k=3" in said.out
    assert "planted" in said.err


def test_optuna_seeks_the_better_end_of_a_declared_metric(cli):
    words = "data=iris", "k=range(1,3)", "evaluate=[variance]", "sweep.metric=variance/retained"
    search = "hydra/sweeper=optuna", "hydra.sweeper.n_trials=6", "hydra.sweeper.sampler.seed=0"
    assert "k=3" in cli("run", "-m", *words, *search, "outputs=[]", "hydra.sweep.dir=out").out
    assert (
        yaml.safe_load(Path("out/optimization_results.yaml").read_text())["best_params"]["k"] == 3
    )


@pytest.mark.system
def test_optuna_takes_a_data_path_and_an_interval(folder):
    (folder / "我的 a,b.csv").write_text("a,b\n2,2\n3,5\n4,1\n")
    words = [
        "我的 a,b.csv",
        "k=interval(0.2,0.9)",
        "hydra/sweeper=optuna",
        "hydra.sweeper.n_trials=2",
    ]
    out, _ = start("run", "-m", *words, "sweep.metric=variance/retained", "--json").communicate()
    results = list(map(json.loads, out.splitlines()))
    assert [0.2 <= result["params"]["k"] <= 0.9 for result in results] == [True, True]


@pytest.mark.system
def test_a_launcher_s_workers_can_each_start_dask(cli):
    np.save("x.npy", normal(3000, 5))
    words = "x.npy", "k=1,2", "engine=dask", "evaluate=[]", "hydra/launcher=joblib"
    jobs = cli("run", "-m", *words, "hydra.launcher.n_jobs=2", "--json").json
    assert sorted(job["k"] for job in jobs) == [1, 2]
