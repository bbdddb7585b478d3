import json
import re
from pathlib import Path

import pytest

import pcalab
from helpers import read_json
from pcalab.results.record import Record

COST = """
from dataclasses import dataclass
from pcalab.api import Evaluation, Metric, hookimpl

@dataclass(frozen=True)
class Cost:
    name = "cost"

    def evaluate(self, context):
        mean = {1: 9.0, 2: 3.1, 3: 3.0, 4: 5.0}[context.model.k]
        folds = [mean + (-1) ** (context.model.k + i) for i in range(4)]
        declared = Metric("lower", "yuan", headline=True, by_fold=folds, heading="price")
        return Evaluation({"cost/total": mean, "plain": -mean}, declared={"cost/total": declared})

@hookimpl
def pcalab_evaluators(): return [Cost]
"""


@pytest.fixture
def cost(folder):
    (folder / "cost.py").write_text(COST)
    return ["run", "-m", "data=iris", "k=1,2,3,4", "evaluate=[cost]", "--plugin", "cost.py"]


def test_a_stranger_s_metric_gets_a_column_a_curve_and_a_winner(cli, folder, cost):
    swept = cli(*cost).out
    page = next(folder.glob("multirun/*/*/report.html")).read_text("utf-8")
    for text in (swept, cli("compare").out, page):
        assert "The best price is 3 yuan, with k=3, but k=2 is as good (3.1 yuan" in text
    assert re.search("price +plain", swept) and '"price (yuan)"' in page


def test_a_metric_with_no_direction_gets_both_ends(cli, cost):
    out = cli(*cost, "outputs=[]", "sweep.metric=plain").out
    assert "highest plain is -3, with k=3" in out and "lowest plain is -9, with k=1" in out
    assert "best price" not in out


def test_sweep_metric_names_the_winner_of_a_grid(cli):
    words = "data=wine", "k=1,2,5", "outputs=[]"
    swept = cli("run", "-m", *words, "sweep.metric=reconstruction/test_mse").out
    for out in (swept, cli("compare").out):
        assert re.search("best test MSE is .*, with k=5", out) and "best accuracy" not in out
    assert "best accuracy" in cli("compare", "sweep.metric=accuracy/pca").out


def test_errors_in_different_units_are_not_ranked_together(folder):
    words = ["-m", "data=iris", "preprocess=none,snv", "k=1", "evaluate=[reconstruction]"]
    (line,) = pcalab.run(*words, "outputs=[]", "sweep.metric=reconstruction/test_mse").answer
    assert "different units" in line


@pytest.mark.parametrize("sweeper", [[], ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=2"]])
def test_a_misspelt_metric_is_an_error_with_the_names(cli, cost, sweeper):
    said = cli(*cost, *sweeper, "outputs=[]", "sweep.metric=cost/totl", status=2).err
    assert "Did you mean 'cost/total'" in said and "plain" in said


def test_a_search_has_one_winner_and_knows_the_wrong_direction(cli, cost):
    search = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=4", "sweep.metric=cost/total"]
    out = cli(*cost, *search, "outputs=[]", "hydra.sweeper.direction=maximize").out
    assert out.count(", with k=") == 1 and "direction=minimize" in out


def test_every_built_in_metric_is_declared(folder):
    every = "variance,reconstruction,classifier,solver_error,choose_k,outliers,compression"
    result = pcalab.run("data=iris", "k=2", f"evaluate=[{every},denoise,retrieval]", outputs=[])
    text = Path(result.output_dir, "result.json").read_text("utf-8")
    record = Record.parse(text)
    assert set(record.declared) == set(record.metrics)
    assert json.loads(record.to_json()) == json.loads(text)


def test_runs_of_the_first_release_are_compared_and_rerun(cli, folder):
    (folder / "t.csv").write_text(
        "a,b,y\n" + "".join(f"{i % 7},{i * i},{i % 2}\n" for i in range(20))
    )
    runs = cli("run", "-m", "t.csv", "data.label=y", "k=1,2", "outputs=[]", "--json").json
    for logged in folder.glob("mlruns/*/*/artifacts/result.json"):
        later_keys = ("declared", "digests", "message_ids")
        old = {k: v for k, v in read_json(logged).items() if k not in later_keys}
        logged.write_text(
            json.dumps(old | {"fingerprint": "03520e2430ef5b44dd21a96308a97970"})
        )  # as it computed it
    out = cli("compare").out
    assert "PCA acc." in out and "No run beats chance" in out and "fit_seconds" not in out
    assert Record.parse(logged.read_text()).declared["accuracy/pca"].by_fold
    assert not cli("rerun", runs[0]["run_id"], "--json").json[0]["changes"]["data"]
    (folder / "t.csv").write_text((folder / "t.csv").read_text().replace("361", "360"))
    assert cli("rerun", runs[0]["run_id"], "--json").json[0]["changes"]["data"]
