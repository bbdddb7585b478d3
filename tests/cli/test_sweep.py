import urllib.request

import numpy as np
import pytest
from PIL import Image

import pcalab
from helpers import ROOT, free_port, normal
from pcalab_plugins.library.figures.sweep_overview import sweep_overview

SHIPPED = sorted(path.stem for path in (ROOT / "experiments").glob("*.yaml"))


@pytest.fixture
def sweep(cli):
    """Run a sweep without reports, and return its jobs."""
    return lambda *words: cli("sweep", *words, "outputs=[]", "--json").json


def test_alone_it_lists_the_shipped_sweeps(cli):
    assert [line.split()[0] for line in cli("sweep").out.splitlines()] == SHIPPED
    assert "solvers" in cli("sweep", "solver", status=2).err


def test_solvers_agree_and_each_is_timed_afresh(folder):
    results = pcalab.sweep("solvers", outputs=[], solver_error={"repeats": 3})
    assert {"eig", "svd", "randomized"} <= {result["solver"] for result in results}
    assert max(result["metrics"]["solver/eigenvalue_error"] for result in results) < 1e-9
    assert any(record.cached for record in results.records)
    for record in results.records:
        readings = record.declared["solver/seconds"].readings
        assert len(readings) == 3
        assert len(set(readings)) > 1
        assert record.metrics["solver/seconds"] == np.median(readings)
    assert results.answer[0].id == "best_run.bounded"


def test_dimensions_trade_error_for_size(sweep):
    results = sweep("dimensions", "data=wine", "evaluate=[reconstruction]")
    errors = [result["metrics"]["reconstruction/train_mse"] for result in results]
    assert errors == sorted(errors, reverse=True) and errors[-1] == pytest.approx(0)


def test_scaling_matters_for_wine(sweep):
    unscaled, scaled = sweep("scaling")
    assert scaled["metrics"]["accuracy/pca"] > unscaled["metrics"]["accuracy/pca"] + 0.2
    assert "proline" in unscaled["warnings"][0]


def test_lda_wins_with_one_axis_and_both_projections_show_it(folder):
    results = pcalab.sweep("pca_vs_lda", k=1, outputs=[])
    assert [result["params"]["data"] for result in results] == ["stripes", "iris", "wine", "digits"]
    assert all(result["metrics"]["accuracy/pca_minus_lda"] < 0 for result in results)
    overview = sweep_overview(results)
    assert overview.conclusion.headlines[0].arguments["run"] == "data=stripes"
    assert overview.conclusion.headlines[1].id == "head_to_head.why"
    ids = [figure["id"] for figure in overview.main_figures]
    assert ids == ["comparison", "held_out_rows_under_pca", "held_out_rows_under_lda"]


def test_a_goal_on_the_command_line_is_stored_and_can_be_changed_later(cli):
    words = ["data=wine", "k=1,2,3,5,20", "evaluate=[variance]", "outputs=[]"]
    swept = cli("run", "-m", *words, "sweep.require=variance/retained>=60%", status=1)
    first_line = swept.out.splitlines()[0]
    assert "k=3" in first_line
    (failure,) = swept.err.splitlines()  # and no line for a job that finished
    assert "k=20" in failure
    assert cli("compare").out.splitlines()[0] == first_line
    assert "k=2" in cli("compare", "sweep.require=variance/retained>0.5").out.splitlines()[0]
    assert "cannot be swept" in cli("run", "-m", "sweep.question=This, or that?", status=2).err


def test_data_replaces_the_file_s_data_node_and_any_sweep_over_it(sweep, folder):
    (folder / "t.csv").write_text(
        "a,b,c\n" + "\n".join(",".join(map(str, r)) for r in normal(9, 3))
    )
    (folder / "own.yaml").write_text(
        "data: {name: synthetic, rank: 2}\nevaluate: []\n"
        "hydra: {sweeper: {params: {data.noise: '0.1,0.2', k: '1,2'}}}\n"
    )
    assert len(sweep("own.yaml")) == 4
    results = sweep("own.yaml", "t.csv")
    assert [(result["n_samples"], result["k"]) for result in results] == [(9, 1), (9, 2)]


def test_eig_loses_digits_that_svd_and_auto_keep(sweep):
    eig, _, auto = sweep("conditioning", "data.smallest=1e-7")
    assert eig["metrics"]["solver/eigenvalue_error"] > 1e-5 and eig["warnings"]
    assert auto["solver"] == "svd" and auto["explained_variance"][-1] == pytest.approx(
        1e-14, 1e-6, 0
    )


def test_more_iterations_buy_accuracy(sweep):
    small = ["data.n_samples=600", "data.n_features=300", "solver_error.repeats=1"]
    results = sweep("accuracy_vs_time", *small)
    errors = [result["metrics"]["solver/eigenvalue_error"] for result in results]
    assert errors == sorted(errors, reverse=True) and errors[0] > 1e-2 > 1e-6 > errors[-1]


def test_row_wise_steps_remove_scatter_from_spectra(sweep):
    results = sweep("spectra")
    accuracy = {str(r["params"]["preprocess"]): r["metrics"]["accuracy/pca"] for r in results}
    assert len(accuracy) == 9 and accuracy["snv"] > 0.95 > 0.7 > accuracy["none"]


def metric(sweep, name, *words):
    return [result["metrics"][name] for result in sweep(*words)]


def test_the_cars_have_one_dimension_too_many(sweep):
    assert metric(sweep, "k", "redundant_features") == [2, 4, 5]


def test_whitening_hurts_distances_and_zca_is_only_a_rotation(sweep):
    none, pca, zca = metric(sweep, "accuracy/pca", "whitening", "evaluate=[classifier]")
    assert none > pca == pytest.approx(zca, abs=1e-3)


def test_compression_denoising_and_retrieval(sweep):
    ratios = metric(sweep, "compression/ratio", "compression")
    assert ratios == sorted(ratios, reverse=True)
    gains = metric(sweep, "denoise/gain_db", "denoising")
    assert max(gains) == pytest.approx(3.4, abs=0.15) and gains[-1] == pytest.approx(0, abs=1e-9)
    low, high = metric(sweep, "retrieval/recall", "retrieval", "k=0.5,0.99")
    assert low < 0.6 and high > 0.95


@pytest.mark.system
def test_eigenfaces_offline_says_to_pass_a_folder(cli, folder, monkeypatch):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(folder))
    monkeypatch.setattr(urllib.request, "_opener", None)
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    assert "pcalab sweep eigenfaces FOLDER" in cli("sweep", "eigenfaces", status=2).err


@pytest.mark.parametrize(
    "name",
    ["redundant_features", "whitening", "compression", "denoising", "eigenfaces", "retrieval"],
)
def test_each_recipe_takes_the_user_s_data(sweep, folder, name):
    for i, noise in enumerate(normal(20, 30)):
        (person := folder / "faces" / f"p{i % 2}").mkdir(parents=True, exist_ok=True)
        pixels = 100 + 9 * noise + 30 * normal(1, 30, 5 + i % 2)
        Image.fromarray(pixels.reshape(6, 5).astype("uint8")).save(person / f"{i}.png")
    results = sweep(name, "faces")
    assert len(results) > 2 and {result["n_features"] for result in results} == {30}


@pytest.mark.parametrize("by_hydra", [[], ["hydra.output_subdir=.hydra"]])
def test_options_that_a_job_does_not_use_do_not_repeat_it(cli, by_hydra):
    words = ["data=iris", "k=1", "solver=svd,randomized", "randomized.iterations=1,2", *by_hydra]
    results = cli("run", "-m", *words, "evaluate=[]", "outputs=[]", "--json").json
    jobs = [result["params"] for result in results]
    found = [(job["solver"], job.get("randomized.iterations")) for job in jobs]
    assert found == [("svd", None), ("randomized", 1), ("randomized", 2)]
