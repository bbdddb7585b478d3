import sys
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

from helpers import experiment, planted, streamed
from pcalab.api import Failure, Matrix, Rows, Solution, build, report_residual, solve
from pcalab.base.cache import Cache
from pcalab.base.resources import using

VALUES = planted(300, 60, 0.9 ** np.arange(60))
CURVES = ["solver/convergence", "solver/convergence_passes", "solver/convergence_seconds"]


@dataclass(frozen=True)
class Stranger:
    name = "stranger"

    def solve(self, matrix, rank):
        for residual in (0.5, np.nan, 0.25):
            matrix.times(np.eye(matrix.shape[1]))
            report_residual(residual)
        for _ in matrix.rows:
            time.sleep(0.01)
        return Solution(*np.linalg.eigh(matrix.covariance()))


@dataclass(frozen=True)
class Twice:
    name = "twice"
    delegates = True

    def solve(self, matrix, rank):
        solve(Stranger(), matrix, rank)
        return solve(Stranger(), matrix, rank)


def ready(rows, memo=None):
    assert (matrix := Matrix(rows, memo=memo)).total_variance
    return matrix


@pytest.mark.parametrize("rows", [Rows.of(VALUES), streamed(VALUES, [100])])
def test_passes_are_counted_for_a_solver_that_only_reports_its_residual(rows):
    found = solve(Stranger(), ready(rows), 2)
    assert found.passes == 5
    assert [step[:2] for step in found.steps] == [(0.5, 1), (0.25, 3)]
    assert 0 < found.steps[0].seconds < found.steps[1].seconds <= found.seconds - 0.01


@pytest.mark.parametrize("name", ["eig", "svd", "randomized", "lanczos"])
def test_passes_are_the_reads_that_a_file_would_see(name):
    reads, rows = [], streamed(VALUES, [])

    def read(inner, step):
        reads.append(step)
        return inner(step)

    rows.parts[0] = rows.parts[0]._replace(read=partial(read, rows.parts[0].read))
    matrix = ready(rows)
    reads.clear()
    assert solve(build(name), matrix, 3).passes == len(reads) > 0


def test_a_solve_from_the_cache_keeps_its_cost_and_a_delegate_adds_them_up():
    matrix = ready(Rows.of(VALUES), Cache(1e9).get)
    with using(job=object()):
        first = solve(Stranger(), matrix, 2)
    with using(job=object()):
        again, both = solve(Stranger(), matrix, 2), solve(Twice(), matrix, 2)
    assert again.cached
    assert (again.steps, again.seconds) == (first.steps, first.seconds)
    assert both.passes == 10
    assert [step.passes for step in both.steps] == [1, 3, 6, 8]
    assert both.seconds == pytest.approx(2 * first.seconds)


def test_a_reported_residual_is_that_of_the_result_at_that_step():
    covariance, matrix = np.cov(VALUES.T), ready(Rows.of(VALUES))
    steps = solve(build("randomized", iterations=4), matrix, 3).steps
    for iterations, step in enumerate(steps):
        found = solve(build("randomized", iterations=iterations), matrix, 3)
        misfit = covariance @ found.vectors - found.vectors * found.values
        assert step.residual == pytest.approx(
            np.linalg.norm(misfit, axis=0).max() / found.values[0]
        )
    assert [step.passes for step in steps] == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("solver", ["power", "lanczos", "randomized"])
def test_a_curve_ends_on_the_measured_result(solver):
    outcome = experiment(VALUES, solver=solver, k=3, evaluate=["solver_error"])
    residuals, passes, seconds = map(outcome.evaluations["solver_error"].curves.get, CURVES)
    ends = [outcome.metrics[f"solver/{name}"] for name in ("residual", "passes", "seconds")]
    assert [residuals[-1], passes[-1], seconds[-1]] == ends
    assert 1 < len(residuals) <= 51
    assert residuals[0] > 1e4 * residuals[-1]
    assert np.all(np.diff(seconds) > 0)


def test_several_residuals_at_once_are_refused():
    with pytest.raises(Failure, match="one number"):
        report_residual(np.ones(3))


def test_a_method_s_time_is_its_own_fit_without_its_imports(cli, folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    (folder / "slow_import.py").write_text("import time\ntime.sleep(1)")
    (folder / "slow.py").write_text(
        "import time\nfrom dataclasses import dataclass\nfrom pcalab.api import hookimpl\n"
        "@dataclass(frozen=True)\nclass Slow:\n    name = 'slow'\n"
        "    def fit(self, rows, k):\n        __import__('slow_import')\n        time.sleep(0.1)\n"
        "    def transform(self, rows, state): return rows[:, :2]\n"
        "@hookimpl\ndef pcalab_methods():\n    return [Slow]\n"
    )
    words = ["data=iris", "k=2", "method=pca,slow", "evaluate=[solver_error]", "--json"]
    _, slow = cli("run", "-m", *words, "--plugin", "slow.py").json
    del sys.modules["slow_import"]
    assert slow["cached"]
    assert 0.1 <= slow["metrics"]["method/fit_seconds"] < 1
