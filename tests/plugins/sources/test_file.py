"""The file source reads unaltered public files, and the results match reference answers."""

import pytest
from numpy.testing import assert_allclose

from helpers import experiment, load, read_json
from pcalab import UserError

WILD = {
    "Temp_Tunisie.csv": {"encoding": "latin-1"},
    "ozone.txt": {},
    "winequality-white.csv": {"label": "quality"},
    "WisconsinCancer.csv": {},
    "UK_foods.csv": {"transpose": True},
    "breast-cancer-wisconsin.csv": {"id": "x1", "label": "x11"},
    "分省年度数据.csv": {"encoding": "gbk"},
    "auto_acp.xlsx": {},
}


def ratios(path, options, **config):
    run = experiment({"path": str(path), **options}, k=3, missing="drop", evaluate=[], **config)
    return run, run.model.explained_variance_ratio


@pytest.mark.parametrize("name", WILD)
@pytest.mark.parametrize(("form", "step"), [("standardized", "auto"), ("centered", "none")])
def test_wild_files(shared, name, form, step):
    expected = read_json(shared / "wild/expected.json")["files"][name]
    run, found = ratios(shared / "wild" / name, WILD[name], preprocess=step)
    assert_allclose(found, expected[form], 1e-9)
    assert len(run.data) == expected["complete_rows"]
    assert (run.data.ids is None) == (expected["id"] is None and "sample_names" not in expected)


def test_a_serial_number_with_no_header_stops_the_run(shared):
    with pytest.raises(UserError, match="data.id=x1.*data.guess=false"):
        load(shared / "wild/breast-cancer-wisconsin.csv")


@pytest.mark.parametrize("name", ["airquality", "crabs", "decathlon", "mtcars", "usarrests"])
def test_classic_sets_are_taken_as_they_stand(shared, name):
    assert not load(shared / f"classic/{name}.csv").conventions.decisions


def test_counts_of_genes_need_only_their_labels(shared):
    labels = str(shared / "jobs/airway.samples.csv")
    data = load(shared / "jobs/airway.csv", labels=labels, label="dex")
    assert (data.rows.shape, data.quantity) == ((8, 64_102), "counts")


@pytest.mark.parametrize(
    ("path", "answer", "options", "classes"),
    [
        ("classic/penguins.csv", "classic/penguins.", {"drop": ["year"], "label": "species"}, 3),
        ("classic/airquality.csv", "classic/airquality.", {"drop": ["Month", "Day"]}, 0),
        (
            "classic/golub.csv",
            "classic/golub.",
            {"transpose": True, "labels": "classic/golub.labels.csv"},
            2,
        ),
        ("sparse/pbmc_small", "sparse/pbmc_small/", {}, 0),
        (
            "sparse/reuters/matrix.mtx",
            "sparse/reuters/",
            {"labels": "sparse/reuters/documents.csv", "feature_names": "sparse/reuters/terms.txt"},
            2,
        ),
        ("faces/orl", "faces/orl.", {}, 40),
    ],
)
def test_references(shared, monkeypatch, path, answer, options, classes):
    monkeypatch.chdir(shared)
    expected = read_json(f"{answer}reference.json")
    run, found = ratios(path, options, preprocess="none")
    assert_allclose(found, expected["centered"]["ratios"][:3], 1e-9)
    scores = run.model.transform(run.data.rows.load()[:5])
    assert_allclose(scores, expected["centered"]["scores_head"], 1e-7)
    assert run.data.features[0] == expected.get("features", ["x1"])[0]
    assert len(set([] if run.data.labels is None else run.data.labels)) == classes
