"""The files that each release stored still open, and give the numbers that the release gave."""

import io
import json
import pickle
import pickletools
import zipfile
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import pcalab
from helpers import ROOT, reference
from pcalab import PCA, Model, UserError
from pcalab.fitting.migrations import FORMAT
from pcalab.tracking.pyfunc import _load_pyfunc

FIXTURES = ROOT / "tests/fixtures"
ARCHIVES = {int(path.stem[6:]): zipfile.Path(path) for path in sorted(FIXTURES.glob("*.zip"))}
EXPECTED = {n: json.loads((root / "expected.json").read_bytes()) for n, root in ARCHIVES.items()}
RUNS = [(n, name) for n, runs in EXPECTED.items() for name in runs if name != "pickles"]
LOGGED = [(n, name) for n, name in RUNS if "served" in EXPECTED[n][name]]


@pytest.fixture(autouse=True)
def _unpacked(request, folder):
    if "release" in request.fixturenames:
        ARCHIVES[request.getfixturevalue("release")].root.extractall(folder)


def log(client, name):
    """Put a run's folder into the store, and give its id there."""
    run = client.create_run("0", tags={"mlflow.source.name": "pcalab"}).info.run_id
    client.log_artifacts(run, name)
    client.set_terminated(run)
    return run


def test_todays_format_has_its_archive():
    assert list(ARCHIVES) == list(range(1, FORMAT + 1))


@pytest.mark.parametrize(("release", "name"), RUNS)
def test_a_model_gives_its_numbers_also_when_saved_again(cli, release, name):
    expected, rows = EXPECTED[release][name], pd.read_csv("t.csv")
    Model.load(f"{name}/model.npz").save("again.npz")
    for path in (f"{name}/model.npz", "again.npz"):
        cli("transform", path, expected["data"], *expected["flags"], "-o", "new.csv")
        was = pd.read_csv(f"{name}/transformed.csv")
        assert_frame_equal(pd.read_csv("new.csv")[was.columns], was, rtol=1e-9, atol=1e-12)
        model = Model.load(path)
        if "scores" in expected:
            assert_allclose(model.transform(rows), expected["scores"], atol=1e-12)
        if "restored" in expected:
            restored = model.inverse_transform(np.eye(len(model.score_names)))
            assert_allclose(restored, expected["restored"], atol=1e-12)
        if "predicted" in expected:
            assert_allclose(model.predict(rows), expected["predicted"])


@pytest.mark.parametrize("release", ARCHIVES)
def test_a_frame_has_its_durations_in_the_unit_of_training(release):
    scores = Model.load("durations/model.npz").transform(pd.read_parquet("t.parquet"))
    assert_allclose(scores, pd.read_csv("durations/transformed.csv")[["PC1", "PC2"]], atol=1e-9)


@pytest.mark.parametrize(("release", "name"), RUNS)
def test_a_run_loads(release, name):
    result = pcalab.load(name)
    components = pd.read_csv(f"{name}/components.csv", index_col="feature")
    assert_frame_equal(result.components, components, rtol=1e-9, atol=1e-12, check_dtype=False)
    assert_allclose(result.scores, pd.read_csv(f"{name}/scores.csv")[result.model.score_names])


@pytest.mark.parametrize("release", ARCHIVES)
def test_runs_are_compared_reported_and_drawn(cli, client, release):
    plain, limits = log(client, "plain"), log(client, "limits")
    shown = cli("compare", plain, limits).out
    assert "PCA acc." in shown
    assert "legacy" not in shown
    cli("report", limits, "-o", "again.html")
    assert "Outside the limits" in Path("again.html").read_text("utf-8")
    cli("plot", plain, "scores", "-o", "scores.png")
    assert Path("scores.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("release", "name"), [(1, "durations"), (2, "categories")])
def test_a_rerun_says_that_the_data_changed_only_if_it_did(cli, client, release, name):
    run, file = log(client, name), EXPECTED[release][name]["data"]
    changes = cli("rerun", run, "--json").json[0]["changes"]
    assert changes["data"] == []
    assert not [change for change in changes["numbers"] if change.startswith("PC")]
    if name == "durations":
        pd.read_parquet(file)[::-1].to_parquet(file, index=False)
    else:
        table = pd.read_csv(file)
        table.assign(site=np.roll(table["site"], 1)).to_csv(file, index=False)
    (change,) = cli("rerun", run, "--json").json[0]["changes"]["data"]
    assert change.startswith("its values")


@pytest.mark.parametrize(("release", "name"), LOGGED)
def test_a_logged_model_gives_its_columns(release, name):
    rows, was = pd.read_csv("t.csv")[:5], pd.DataFrame(EXPECTED[release][name]["served"])
    params = {"predict": "pls"} if name == "predictors" else None
    assert_frame_equal(mlflow.pyfunc.load_model(f"{name}/model").predict(rows, params), was)
    if release == 2:  # which logged the bare file if a step could not be exported
        assert_frame_equal(_load_pyfunc(f"{name}/model.npz").predict(rows, params), was)


@pytest.mark.parametrize("release", ARCHIVES)
def test_a_pickled_pca_transforms_and_goes_on(release):
    rows = pd.read_csv("t.csv")[list("abcde")]
    for name, scores in EXPECTED[release]["pickles"].items():
        pca = pickle.loads(Path(f"{name}.pickle").read_bytes())
        assert_allclose(pca.transform(rows), scores, atol=1e-12)
        assert_allclose(pickle.loads(pickle.dumps(pca)).transform(rows), scores, atol=1e-12)
    values, axes = reference(rows.to_numpy())
    for name, seen in {"whole": 20, "batches": 20, "begun": 1}.items():
        if release > 1 or name == "whole":
            pca = pickle.loads(Path(f"{name}.pickle").read_bytes()).partial_fit(rows[seen:])
            assert_allclose(pca.explained_variance_[:2], values[:2])
            assert_allclose(pca.components_[:2], axes[:2], atol=1e-10)


def test_a_pickle_names_no_class_of_ours_but_pca():
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(PCA().fit(np.eye(4))))]
    assert [word for word in words if str(word).startswith("pcalab")] == ["pcalab.estimator"]
    with pytest.raises(UserError, match="Upgrade pcalab"):
        PCA().__setstate__({"_format": 99})


def test_format_1_opens():
    model = Model.load(FIXTURES / "format1.npz")
    table = pd.read_csv(FIXTURES / "format1.csv")
    x = np.log1p(table[list("abc")].fillna({"b": table["b"].mean()}).to_numpy())
    z = (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
    values, axes = reference(z)
    assert_allclose(model.transform(table), z @ axes[:2].T / np.sqrt(values[:2]))
    assert list(model.apply(table)) == ["PC1", "PC2", "t2", "q", "within_limits", "drivers"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda meta, arrays: meta.update(format=FORMAT + 1), "Upgrade pcalab"),
        (lambda meta, arrays: meta["steps"][1].update(name="odd"), "'odd', which is not installed"),
        (lambda meta, arrays: arrays.pop("step2.scale"), "damaged"),
        (lambda meta, arrays: arrays.update(mean=np.zeros(9)), "damaged"),
        (lambda meta, arrays: arrays.update(mean=np.array([{}])), "damaged"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(change, said):
    arrays = dict(np.load(io.BytesIO((FIXTURES / "format1.npz").read_bytes())))
    meta = json.loads(arrays.pop("meta").tobytes())
    change(meta, arrays)
    np.savez("m.npz", meta=np.frombuffer(json.dumps(meta).encode(), np.uint8), **arrays)
    with pytest.raises(UserError, match=said):
        Model.load("m.npz")


def test_a_truncated_model_is_refused(cli):
    Path("m.npz").write_bytes((FIXTURES / "format1.npz").read_bytes()[:900])
    said = cli("transform", "m.npz", FIXTURES / "format1.csv", "-o", "x.csv", status=2).err
    assert "damaged" in said
