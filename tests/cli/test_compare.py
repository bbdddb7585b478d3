import ast
import csv
import io
import time
from types import SimpleNamespace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import pcalab
from helpers import normal, read_json
from pcalab.base.cache import Cache


def numbers(result):
    metrics = {name: x for name, x in result["metrics"].items() if "seconds" not in name}
    return {**metrics, **dict(enumerate(result["explained_variance"]))}


def test_shared_work_changes_no_number(folder):
    options = ["solver=eig,randomized", "k=5,2", "whiten=none,pca", "classifier.model=knn,lda"]
    results = pcalab.run("-m", "data=wine", "outputs=[]", *options)
    assert [r.cached for r in results if r.params["whiten"] == "none"][::2] == [
        False,
        True,
        False,
        False,
    ]
    assert results[0].metrics["solver/seconds"] == results[5].metrics["solver/seconds"]
    for result in (results[i] for i in (3, 4, 7, 14)):
        keys = [option.partition("=")[0] for option in options]
        alone = pcalab.analyze("wine", **{key: result.params[key] for key in keys})
        assert numbers(result) == pytest.approx(numbers(alone), rel=1e-10, abs=1e-10)


@pytest.mark.parametrize(
    ("key", "other"),
    [("ddof", 0), ("center", False), ("preprocess", "pareto"), ("seed", 1), ("cv.folds", 3)],
)
def test_the_cache_is_keyed_on_every_option_that_matters(folder, key, other):
    first = {"ddof": 1, "center": True, "preprocess": "none", "seed": 0, "cv.folds": 5}[key]
    swept = pcalab.run("-m", "data=iris", "k=2", "outputs=[]", f"{key}={first},{other}")[1]
    assert numbers(swept) == pytest.approx(numbers(pcalab.analyze("iris", k=2, **{key: other})))


def test_data_is_read_and_baselines_are_fitted_once(cli, folder):
    (folder / "counted.py").write_text(
        "from dataclasses import dataclass\nfrom pcalab.api import build, hookimpl\n"
        "@dataclass(frozen=True)\nclass Counted:\n    name = 'counted'\n"
        "    def load(self):\n        print('loading')\n        return build('iris').load()\n"
        "@hookimpl\ndef pcalab_sources():\n    return [Counted]\n"
    )
    words = "data=counted", "k=2,3", "solver=eig,svd", "outputs=[]"
    said = cli("run", "-m", "--plugin", "counted.py", *words, "--json")
    assert said.err.count("loading") == 1
    for arm in ("raw", "lda", "lda_classifier"):
        assert len({result["metrics"][f"fit_seconds/{arm}"] for result in said.json}) == 1


def test_the_cache_keeps_within_its_limit():
    cache = Cache(20_000)
    for key in range(10):
        cache.get(key, lambda: np.zeros(1000))
    assert cache.size == 16_000
    assert (
        cache.get(9, list) is not None
        and len(cache.get(9, list)) == 1000
        and cache.get(0, list) == []
    )


def test_a_sweep_starts_with_the_smallest_k_that_is_as_good(cli, folder):
    y = np.arange(400) % 2
    x = normal(400, 6) * [9, 7, 1, 0.5, 0.4, 0.3] + np.outer(y, [0, 0, 3, 0, 0, 0])
    np.savez("t.npz", x=x, y=y)
    out = cli("run", "-m", "t.npz", "data.label=y", "k=1,2,3,4,5,6", "outputs=[]").out
    assert "with k=3, and every smaller k that was tried is worse" in out.splitlines()[0]
    assert "optimistic" not in out
    assert "optimistic" in cli("compare").out


def test_compare_gives_angles_as_text_json_and_csv(cli, folder):
    np.save("t.npy", normal(50, 2) @ [[10, 1], [0, 0.1]])
    words = "t.npy", "k=1", "preprocess=none,standardize", "outputs=[]"
    results = cli("run", "-m", *words, "--json").json
    axis = np.linalg.eigh(np.cov(np.load("t.npy").T))[1][:, -1]
    expected = 45 - np.degrees(np.arctan(axis[1] / axis[0]))
    assert [row["angle"] for row in cli("compare", "--json").json] == pytest.approx(
        [0, expected], abs=1e-6
    )
    rows = list(csv.DictReader(io.StringIO(cli("compare", "--csv").out)))
    assert [row["preprocess"] for row in rows] == ["none", "standardize"]
    assert f"{expected:.2f}" in cli("compare", *(result["run_id"][:8] for result in results)).out
    assert "No run matches" in cli("compare", "abcdef12", status=2).err


def test_rerun_reports_what_changed(cli, client, folder):
    (folder / "t.csv").write_text("a,b,c\n2,2,1\n3,5,0\n4,1,1\n9,3,4\n")
    (first,) = cli(
        "run", "t.csv", "solver=randomized", "seed=4", "k=1", "outputs=[]", "--json"
    ).json
    assert cli("rerun", first["run_id"]).out.count("the same") == 3

    (folder / "t.csv").write_text("a,b,c\n2,2,1\n3,5,0\n4,1,1\n9,3,5\n")
    logged = next(folder.glob(f"mlruns/*/{first['run_id']}/artifacts/result.json"))
    logged.write_text(logged.read_text().replace(read_json(logged)["versions"]["numpy"], "1.0"))
    (again,) = cli("rerun", first["run_id"], "--json").json
    assert again["params"] == first["params"] and all(again["changes"].values())
    assert client.get_run(again["run_id"]).data.tags["pcalab.rerun_of"] == first["run_id"]


def test_a_solve_is_from_the_cache_only_if_another_job_made_it(folder):
    np.save("x.npy", normal(40, 300))  # a share is tried with 16 components, and then with more
    alone = pcalab.analyze("x.npy", k=0.95, evaluate=[])
    assert alone.k > 16 and not alone.cached and "cache" not in repr(alone).split("Run")[0]
    swept = pcalab.run("-m", "x.npy", "k=0.95,0.9", "evaluate=[]", "outputs=[]")
    assert [job.cached for job in swept] == [False, True]


LATE = """
import numpy as np
from dataclasses import dataclass
from pcalab.api import Solution, hookimpl

@dataclass(frozen=True)
class Late:
    name = "late"

    def solve(self, matrix, rank):
        import slow_to_import
        return Solution(*np.linalg.eigh(matrix.covariance()))

@hookimpl
def pcalab_solvers():
    return [Late]
"""


def test_a_solver_s_seconds_leave_out_its_imports(folder, monkeypatch):
    """The import moves the clock on by an hour, so nothing here is really timed."""
    clock = SimpleNamespace(ahead=0)
    clock.perf_counter = lambda: time.perf_counter() + clock.ahead
    monkeypatch.setattr("pcalab.base.stopwatch.time", clock)
    monkeypatch.syspath_prepend(folder)
    (folder / "late.py").write_text(LATE)
    (folder / "slow_to_import.py").write_text(
        "from pcalab.base import stopwatch\nstopwatch.time.ahead += 3600\n"
    )
    found = pcalab.analyze("iris", solver="late", plugins=["late.py"], evaluate=["solver_error"])
    assert clock.ahead == 3600 > found.metrics["solver/seconds"]


@pytest.mark.parametrize(("rows", "threads"), [(100, 1), (300_000, 2)])
def test_a_small_solve_waits_for_no_other_core(folder, rows, threads):
    """In the `pcalab` program, the first job shares the cores with the import of MLflow."""
    probe = (
        "import pathlib, threadpoolctl;"
        "pathlib.Path('seen').write_text(str(threadpoolctl.threadpool_info()))"
    )
    (folder / "late.py").write_text(LATE.replace("import slow_to_import", probe))
    with threadpool_limits(2):
        pcalab.analyze(normal(rows, 4), solver="late", plugins=["late.py"], evaluate=[])
    pools = ast.literal_eval((folder / "seen").read_text())
    assert {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"} == {threads}
