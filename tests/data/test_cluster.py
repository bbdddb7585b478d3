"""With an engine, the whole job is tasks, and gives what one process gives."""

import operator
import sys
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse

import pcalab
from helpers import experiment, normal, planted, reference, streamed
from pcalab.api import Dataset, Part, Rows, slices
from pcalab.base.resources import using
from pcalab.data.fingerprint import digest_of_rows
from pcalab.data.masks import OneIn
from pcalab.evaluation.folds import CrossValidation, cut_once
from pcalab_plugins.engines.dask import _in_pairs

X = planted(9000, 12, 0.7 ** np.arange(12)) + 1000


@pytest.fixture(scope="module")
def dask():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **local) as cluster:
        yield ["engine=dask", f"dask.address={cluster.scheduler_address}"]


@pytest.fixture
def parts(folder):
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.where(X[:, 0] > 1000, "a", "b"))
    frame.insert(0, "name", [f"r{i}" for i in range(len(X))])
    frame.loc[::50, "x3"] = np.nan
    Path("parts").mkdir()
    for i, rows in enumerate([slice(3), slice(3, 5000), slice(5000, None)]):
        frame[rows].to_parquet(f"parts/{i}.parquet", index=False)
    return ["parts", "data.id=name", "data.label=kind", "k=3", "missing=mean", "scores=parquet"]


@pytest.mark.system
def test_workers_write_the_scores_that_one_process_does(cli, dask, parts):
    words = [*parts, "evaluate=[variance,reconstruction]", "hydra.run.dir=out", "--json"]
    (spread,) = cli("run", *words, *dask).json
    assert len(list(Path("out/scores.parquet").iterdir())) == 3
    written, stored = pd.read_parquet("out/scores.parquet"), pcalab.load("out")
    scores, fingerprint = stored.scores, stored.record.fingerprint
    (alone,) = cli("run", *words).json  # in the same folder
    assert_frame_equal(written, pd.read_parquet("out/scores.parquet"), atol=1e-9)
    assert_frame_equal(scores, pcalab.load(spread["run_id"]).scores)  # now from the store
    assert spread["metrics"] == pytest.approx(alone["metrics"], 1e-10)
    assert pcalab.load("out").record.fingerprint == fingerprint

    for name in ("a.parquet", "a.parquet", "a.csv"):
        cli("transform", "out", "parts", *dask, "-o", name)
    assert Path("a.parquet").is_dir()
    for found in (pd.read_parquet("a.parquet"), pd.read_csv("a.csv")):
        assert_frame_equal(found, written, atol=1e-9)
    Path("a.parquet/notes.txt").touch()
    cli("transform", "out", "parts", *dask, "-o", "a.parquet", status=2)
    assert len(list(Path("a.parquet").iterdir())) == 4
    assert "no option" in cli("transform", "out", "parts", dask[1], "-o", "b.csv", status=2).err


@pytest.mark.skipif(sys.platform != "linux", reason="counts the bytes as Linux does")
@pytest.mark.parametrize("name", ["t.npy", "t.parquet"])
def test_the_command_reads_next_to_nothing(cli, dask, name):
    x = normal(100_000, 20)
    np.save(name, x) if "npy" in name else pd.DataFrame(x).add_prefix("x").to_parquet(name)
    for _ in range(2):  # the first imports
        before = psutil.Process().io_counters().read_chars
        pcalab.analyze(name, k=2, **dict(word.split("=") for word in dask))
        read = psutil.Process().io_counters().read_chars - before
    assert read < 0.05 * x.nbytes


def test_a_warning_on_a_worker_reaches_the_user(cli, dask):
    text = pd.DataFrame(X[:500]).add_prefix("x").to_csv(index=False)
    Path("t.csv").write_text(text + "Total" + ",1" * 11 + "\n")
    words = ["run", "t.csv", "k=2", "evaluate=[]", "--json"]
    expected = cli(*words).json[0]["warnings"]
    assert expected and cli(*words, *dask).json[0]["warnings"] == expected


def test_workers_weigh_their_own_rows(dask, folder):
    weights = np.arange(len(X)) % 4
    pd.DataFrame(X).add_prefix("x").assign(w=weights).to_csv("t.csv", index=False)
    keys = dict(word.split("=") for word in dask) | {"memory": "20MB", "preprocess": "none"}
    found = pcalab.analyze("t.csv", k=3, weights="w", evaluate=["reconstruction"], **keys)
    values, count = reference(np.repeat(X, weights, axis=0))[0], weights.sum()
    assert_allclose(found.explained_variance, values[:3])
    lost = values[3:].sum() * (count - 1) / count / 12
    assert_allclose(found.metrics["reconstruction/train_mse"], lost)


def made_up(seed, step):
    return slices(np.random.default_rng(seed).random((250_000, 2)) * [2, 1], step)


def test_a_run_holds_nothing_for_each_row():
    def peak(count):
        rows = Rows([Part(partial(made_up, i), 250_000) for i in range(count)], 2)
        tracemalloc.start()
        with using(memory=8_000_000, reduce=lambda tasks, combine, _: in_turn(tasks, combine)):
            outcome = experiment(Dataset("many", rows, shared_scale=True), k=1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert outcome.metrics["reconstruction/test_mse"] == pytest.approx(1 / 24, 0.01)
        return found

    def in_turn(tasks, combine):
        return _in_pairs(combine, (task() for task in tasks))

    peak(5)  # imports
    assert peak(20) - peak(5) < 1_000_000  # a byte for each further row would be 3.75 MB


def test_the_held_out_error_of_one_split_is_that_of_its_rows():
    x = normal(1_000_003, 3) * [3, 2, 1]
    data = Dataset("many", streamed(x, [7, 600_001]), shared_scale=True)
    test = cut_once(data, CrossValidation(), 0).test
    axis, z = reference(x[~test])[1][:1], x[test] - x[~test].mean(axis=0)
    for same in (data, Dataset("many", x, shared_scale=True)):
        found = experiment(same, k=1, evaluate=["reconstruction"]).metrics
        assert_allclose(found["reconstruction/test_mse"], np.mean((z - z @ axis.T @ axis) ** 2))


@given(st.integers(2, 7), st.integers(7, 60), st.sampled_from([None, 0, 1]), st.data())
def test_any_piece_of_a_split_can_be_made_alone(count, size, seed, data):
    start, stop = sorted(data.draw(st.integers(0, size)) for _ in range(2))
    test = OneIn(count, size, seed)
    assert np.asarray(test).sum() == size // count
    for mask, whole in (test, np.asarray(test)), (~test, ~np.asarray(test)):
        assert_array_equal(mask.between(start, stop), whole[start:stop])
        assert mask.before(stop) == whole[:stop].sum()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@given(cuts=st.lists(st.integers(0, len(X)), max_size=5), row=st.integers(1, len(X) - 1))
def test_the_digest_goes_by_the_values_and_their_order_alone(form, cuts, row):
    def cut(x):
        pieces = [form(piece) for piece in np.split(x, sorted(cuts))]
        parts = [Part(partial(slices, piece), piece.shape[0]) for piece in pieces]
        return digest_of_rows(Rows(parts, 12, sparse=form is not np.asarray))

    changed = X.copy()
    changed[row, 5] = np.nextafter(changed[row, 5], 0)
    assert cut(X) == digest_of_rows(Rows.of(form(X)))
    assert len({cut(X), cut(changed), cut(np.roll(X, row, axis=0))}) == 3


@given(st.integers(1, 70), st.sampled_from([1, 2, 4, 8, 16]))
def test_the_order_of_the_sums_does_not_depend_on_the_batches(count, size):
    def tree(items):
        return _in_pairs(lambda a, b: (a, b), items)

    items = range(count)
    assert tree(tree(items[i : i + size]) for i in range(0, count, size)) == tree(items)
    assert _in_pairs(operator.add, ([i] for i in items)) == list(items)
