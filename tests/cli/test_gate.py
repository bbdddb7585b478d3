"""`pcalab compare BASELINE NEW --check` gates a CI job, from run folders alone."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import pcalab
from helpers import normal, read_json
from pcalab.api import Metric
from pcalab.results.gate import check_metrics, exit_status
from pcalab.results.record import Record

ACCURACY = Metric("higher", "share", headline=True)
RMSE = Metric("lower", "in kg", headline=True)


def record(**metrics):
    """Return a finished run. Each keyword is a pair of a metric's value and its declaration."""
    values = {name: value for name, (value, _) in metrics.items()}
    return Record(k=1, metrics=values, declared={name: x for name, (_, x) in metrics.items()})


@pytest.fixture
def gate(cli):
    def check(baseline, new, *words, status):
        for name, run in (("baseline", baseline), ("new", new)):
            Path(name).mkdir(exist_ok=True)
            Path(name, "result.json").write_text(run.to_json(), "utf-8")
        said = cli("compare", "baseline", "new", "--check", *words, status=status)
        return said.out + said.err

    return check


def test_a_spoiled_config_fails_in_a_checkout_without_a_store(cli, folder):
    (folder / "conf").mkdir()
    for name, preprocess in (("baseline", "standardize"), ("new", "none")):
        (folder / "conf/config.yaml").write_text(f"data: wine\npreprocess: {preprocess}\n")
        cli("run", "-cd", "conf", "k=5", "outputs=[]", f"hydra.run.dir={name}")
    before, after = (read_json(f"{name}/result.json") for name in ("baseline", "new"))
    loss = before["metrics"]["accuracy/pca"] - after["metrics"]["accuracy/pca"]
    mixed = cli("compare", "baseline", after["run_id"], "--json").json
    logged = cli("compare", before["run_id"], after["run_id"], "--json").json
    assert mixed[1]["angle"] == logged[1]["angle"] > 0

    cli("compare", "baseline", "baseline", "--check")
    cli("compare", "new", "baseline", "--check")
    cli("compare", "baseline", "new", "--check", "--tolerance", loss + 1e-4)
    cli("compare", "baseline", "new", "--check", "--tolerance", loss - 1e-4, status=1)
    cli("compare", "baseline", "new", "--check", "sweep.metric=reconstruction/test_mse")
    said = cli("compare", "baseline", "new", "--check", "--json", status=1)
    assert len(said.json) == 2
    assert "Failed: accuracy/pca" in said.err

    checkout = folder / "checkout"
    shutil.copytree("new", checkout / "new")
    (checkout / "baseline").mkdir()
    shutil.copy("baseline/result.json", checkout / "baseline")
    command = [sys.executable, "-X", "importtime", "-m", "pcalab", "compare", "baseline", "new"]
    done = subprocess.run([*command, "--check"], cwd=checkout, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"was {before['metrics']['accuracy/pca']:.2%}" in done.stdout
    assert " mlflow" not in done.stderr
    assert sorted(path.name for path in checkout.iterdir()) == ["baseline", "new"]


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 0.5))
def test_a_share_may_lose_the_tolerance_in_points(before, after, tolerance):
    assume(abs(before - after - tolerance) > 1e-6)
    checks = check_metrics(record(a=(before, ACCURACY)), record(a=(after, ACCURACY)), tolerance)
    assert exit_status(checks) == (before - after > tolerance)


@given(st.floats(0.5, 1.5), st.floats(0, 0.3), st.sampled_from([1e-15, 1, 1e9]))
def test_the_verdict_on_an_error_does_not_depend_on_its_unit(ratio, tolerance, unit):
    assume(abs(ratio - 1 - tolerance) > 1e-6)
    checks = check_metrics(record(e=(unit, RMSE)), record(e=(ratio * unit, RMSE)), tolerance)
    assert exit_status(checks) == (ratio > 1 + tolerance)


@pytest.mark.parametrize(("after", "status"), [(-2.0, 0), (-2.01, 0), (-2.03, 1), (1.0, 0)])
def test_a_negative_baseline_has_the_same_margin(gate, after, status):
    gain = Metric("higher", "dB", headline=True)
    assert "at least -2.02" in gate(record(g=(-2.0, gain)), record(g=(after, gain)), status=status)


def test_one_worse_metric_fails_and_each_metric_gets_a_line(gate):
    baseline = record(a=(0.9, ACCURACY), e=(20.0, RMSE))
    new = record(a=(0.89, ACCURACY), e=(20.3, RMSE), added=(0.1, ACCURACY))
    said = gate(baseline, new, status=1)
    assert "Passed: a was 90.00% and is 89.00%" in said
    assert "Failed: e was 20 and is 20.3. It must be at most 20.2" in said
    assert "Not checked: added" in said
    gate(baseline, new, "--tolerance", "2%", status=0)
    gate(baseline, new, "sweep.metric=a", status=0)


def test_a_method_is_checked_against_plain_pca(gate):
    method = Metric("higher", "share", headline=True, stands_for="pca")
    new = record(pca=(0.9, ACCURACY), method=(0.5, method))
    assert "Failed: method was 90.00%" in gate(record(pca=(0.9, ACCURACY)), new, status=1)


def test_a_metric_of_the_test_rows_can_be_checked(gate):
    baseline, new = (record(**{"test/a": (value, ACCURACY)}) for value in (0.9, 0.8))
    assert "Failed: test/a" in gate(baseline, new, "sweep.metric=test/a", status=1)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_levels_are_not_compared_with_changes(gate):
    prices = np.exp(normal(60, 3).cumsum(axis=0) / 10)
    levels, returns = (pcalab.analyze(prices, k=1, changes=x).record for x in (None, "log_return"))
    for metric in ("reconstruction/test_mse", "variance/retained"):
        assert "data.changes" in gate(levels, returns, f"sweep.metric={metric}", status=2)


def test_different_data_gets_a_warning(gate):
    new = record(a=(0.9, ACCURACY))
    new.fingerprint = "other"
    assert "different data" in gate(record(a=(0.9, ACCURACY)), new, status=0)


def test_a_check_that_cannot_compare_does_not_pass(gate, cli):
    both = record(a=(0.9, ACCURACY), e=(1.0, RMSE), count=(3, Metric()))
    in_grams = record(a=(0.9, ACCURACY), e=(0.5, Metric("lower", "in g", headline=True)))
    unlabelled = record(count=(3, Metric()))
    cases = {
        "e is missing from the new run": (both, record(a=(0.9, ACCURACY))),
        "e has different units": (both, in_grams),
        "new run did not finish": (both, Record(error="planted")),
        "baseline run did not finish": (Record(error="planted"), both),
        "Both runs have count": (unlabelled, both),
        "no metric in common": (record(), both),
        "baseline run has no e,": (unlabelled, both, "sweep.metric=e"),
        "higher or lower": (both, both, "sweep.metric=count"),
        "Unknown sweep.metric": (both, both, "sweep.metric=typo"),
        "got 3 runs": (both, both, "new"),
        "not 'nan'": (both, both, "--tolerance", "nan"),
        "not '5'": (both, both, "--tolerance", "5"),
        "not '-1'": (both, both, "--tolerance", "-1"),
    }
    for reason, arguments in cases.items():
        assert reason in gate(*arguments, status=2)
    assert "result.json" in cli("compare", "baseline", "absent", "--check", status=2).err
    assert "Add --check" in cli("compare", "baseline", "new", "--tolerance", "0.1", status=2).err
