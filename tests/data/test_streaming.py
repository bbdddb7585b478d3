"""Streamed and distributed runs give the in-memory answer."""

import sys
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

from helpers import experiment, free_port, planted, reference, streamed
from pcalab.api import Dataset, build
from pcalab.base.resources import using
from pcalab.testing import check_plugin

X = planted(14_000, 12, 0.7 ** np.arange(12)) + 1000
NAMES = [f"x{i}" for i in range(1, 13)]
CUTS = [0, 3, 3, 9000]  # uneven parts, and empty ones


def save(form, x=X):
    """The rows in one of the forms that stream; parts are saved in reverse order."""
    frame = partial(pd.DataFrame, columns=NAMES)
    if form.endswith("parts"):
        Path(form).mkdir()
        for i, part in enumerate(np.split(x, CUTS)[::-1]):
            np.save(f"{form}/{i}.npy", part) if "npy" in form else frame(part).to_parquet(
                f"{form}/{i}.parquet"
            )
        return form
    {
        "npy": lambda: np.save("t.npy", x),
        "csv": lambda: frame(x).to_csv("t.csv", index=False),
        "parquet": lambda: frame(x).to_parquet("t.parquet", row_group_size=999),
    }[form]()
    return f"t.{form}"


def assert_exact(result, x=X):
    values, axes = reference(x)
    assert_allclose(result["explained_variance"], values[:4], rtol=0, atol=1e-12 * values[0])
    found = pd.read_csv(Path(result["output_dir"], "components.csv"), index_col=0)
    assert_allclose(found.T, axes[:4], atol=1e-7)


@pytest.mark.parametrize("form", ["npy", "csv", "parquet", "npy_parts", "parquet_parts"])
def test_every_solver_streams_every_form(cli, form):
    words = [save(form), "k=4", "preprocess=none", "memory=500KB", "evaluate=[]", "--json"]
    for result in cli("run", "-m", *words, "solver=eig,svd,randomized,lanczos").json:
        assert_exact(result)


def test_a_streamed_run_equals_the_one_in_memory(cli):
    frame = pd.DataFrame(X, columns=NAMES).assign(kind=np.where(X[:, 0] > 1000, "a", "b"))
    frame.loc[::50, "x3"] = np.nan
    frame.to_parquet("t.parquet")
    words = ["t.parquet", "data.label=kind", "k=3", "preprocess=[log,standardize]"]
    assert "streamed" not in cli("run", *words, "hydra.run.dir=whole").out
    said = cli("run", *words, "memory=1MB", "hydra.run.dir=parts").out
    assert "streamed from disk" in said and "seeded sample of 1,302" in said
    cli("transform", "parts", "t.parquet", "memory=1MB", "-o", "again.csv")
    expected = pd.read_csv("whole/scores.csv")
    for name in ("parts/scores.csv", "again.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(name), expected, atol=1e-8)
    whole, parts = (
        pd.read_json(f"{name}/result.json", typ="series")["metrics"] for name in ("whole", "parts")
    )
    for name in ("variance/retained", "reconstruction/train_mse", "reconstruction/test_mse"):
        assert parts[name] == pytest.approx(whole[name], 1e-9)


def test_streaming_keeps_within_the_budget(folder):
    np.save("t.npy", planted(100_000, 50, [3, 2, 1], 0.1))
    config = {"k": 3, "preprocess": "standardize", "evaluate": ["variance", "reconstruction"]}
    experiment(X[:50], **config)  # imports
    tracemalloc.start()
    with using(memory=8_000_000):
        experiment({"path": "t.npy"}, **config)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8_000_000


@pytest.mark.parametrize("solver", ["eig", "svd"])
def test_a_job_that_cannot_fit_is_refused_with_what_would(cli, solver):
    np.save("t.npy", planted(900, 800, [3, 2], 0.01))
    message = cli("run", "t.npy", "k=2", f"solver={solver}", "memory=8MB", status=2).err
    assert "needs about" in message and "solver=lanczos" in message and "memory=" in message
    assert cli("run", "t.npy", "k=2", "memory=8MB", "--json").json[0]["solver"] == "lanczos"


DOUBLE = """
import os
from dataclasses import dataclass
from pathlib import Path
from pcalab.api import hookimpl

@dataclass(frozen=True)
class Double:
    name = "double"
    victim: str = ""

    def fit(self, rows, ddof):
        return {}

    def apply(self, block, state):
        from distributed import get_worker
        try:
            get_worker()
            if self.victim and len(block) > 3:
                os.remove(self.victim)  # only one worker can, and it then dies midway
                os.kill(os.getpid(), 9)
        except (ValueError, FileNotFoundError):
            pass
        return 2 * block

@hookimpl
def pcalab_preprocessors():
    return [Double]
"""


@pytest.mark.system
def test_a_local_cluster_runs_every_solver_and_a_plugin_file(cli, folder):
    (folder / "double.py").write_text(DOUBLE)
    words = [save("parquet_parts"), "k=4", "engine=dask", "dask.workers=2", "evaluate=[]", "--json"]
    more = ["--plugin", "double.py", "preprocess=double", "solver=eig,svd,randomized,lanczos"]
    for result in cli("run", "-m", *words, *more).json:
        assert_exact(result, 2 * X)


@pytest.mark.system
def test_a_local_cluster_listens_on_loopback_only():
    with build("dask", workers=1).start():
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [
            x for process in family for x in process.net_connections() if x.status == "LISTEN"
        ]
    assert {x.laddr.ip for x in sockets} == {"127.0.0.1"}


@pytest.mark.system
def test_a_killed_worker_changes_nothing(cli, folder):
    (folder / "double.py").write_text(DOUBLE)
    (victim := folder / "victim").touch()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        before = set(client.nthreads())
        words = [save("npy"), "k=4", "engine=dask", f"engine.address={cluster.scheduler_address}"]
        more = ["--plugin", "double.py", "preprocess=double", f"double.victim={victim}"]
        more += ["evaluate=[reconstruction]", "scores=parquet", "--json"]
        (result,) = cli("run", *words, *more).json
        assert not victim.exists() and len(before - set(client.nthreads())) == 1
        (calm,) = cli("run", *words, *more).json
        check_plugin(build("dask", address=cluster.scheduler_address))
    assert_exact(result, 2 * X)
    assert all(result[key] == calm[key] for key in ("explained_variance", "metrics"))
    ours, theirs = (pd.read_parquet(f"{x['output_dir']}/scores.parquet") for x in (result, calm))
    assert len(ours) == len(X) and ours.equals(theirs)


@pytest.mark.system
def test_an_unreachable_cluster_is_reported_in_time(cli):
    began = time.monotonic()
    said = cli("run", "engine=dask", f"dask.address=tcp://127.0.0.1:{free_port()}", status=1)
    assert "cannot be reached" in said.err and time.monotonic() - began < 15


def test_without_dask_the_error_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[dask]"' in cli("run", "engine=dask", status=2).err


def test_wide_rows_on_disk_are_multiplied_in_bands():
    values = 1e6 + planted(40, 9000, [30, 20, 10], noise=0.1)
    data = Dataset("wide", streamed(values, [13]), shared_scale=True)
    with using(memory=2 * 10**6):
        outcome = experiment(data, k=3, solver="eig", evaluate=[])
    variances, components = reference(values)
    assert_allclose(outcome.model.explained_variance, variances[:3], rtol=1e-8)
    assert_allclose(outcome.model.components, components[:3], atol=1e-8)
