"""`pcalab inspect` shows how a file is read, and writes keys that repeat the reading."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose

import pcalab
from helpers import normal

VALUES = (50 + 10 * normal(30, 3)).round(1)


@pytest.fixture
def frame(folder):
    frame = pd.DataFrame(VALUES, columns=["height", "叶片 (n)", "${mass}"])
    frame.insert(0, "plot", [f"p{i}" for i in range(30)])
    frame = frame.assign(Total=VALUES.sum(axis=1), year=[2023, 2024] * 15, kind=list("uv") * 15)
    frame.loc[3, "height"] = -999
    frame.to_csv("t.csv", index=False, sep=";", decimal=",")
    return frame


def test_the_columns_and_the_decisions(cli, frame):
    (found,) = cli("inspect", "t.csv", "data.label=kind", "--json").json
    assert [(x["name"], x["kind"], x["role"]) for x in found["columns"]] == [
        ("plot", "text", "id"),
        *((name, "number", "feature") for name in frame.columns[1:4]),
        ("Total", "number", "unused"),
        ("year", "number", "aside"),
        ("kind", "text", "label"),
    ]
    height = found["columns"][1]
    others = np.delete(VALUES[:, 0], 3)
    assert (height["low"], height["high"], height["missing"]) == (others.min(), others.max(), 1)
    assert [x["keys"] for x in found["decisions"]] == [
        {"id": "plot"},
        {"aside": ["year"]},
        {"codes": ["height:-999"]},
        {"drop": ["Total"]},
    ]
    assert all(x["evidence"] for x in found["decisions"])
    assert not Path("outputs").exists()


def test_the_terminal_and_a_notebook_show_the_same(cli, frame):
    shown = cli("inspect", "t.csv").out
    in_notebook = repr(pcalab.inspect(frame))
    for words in ("30 rows × 3 features", "2023 to 2024", "Total is the sum of height"):
        assert words in shown
        assert words in in_notebook


def test_the_written_keys_repeat_the_run(cli, frame):
    cli("inspect", "t.csv", "-o", "conf/data/trial.yaml")
    assert yaml.safe_load(Path("conf/data/trial.yaml").read_text("utf-8"))["guess"] is False
    (guessed,) = cli("run", "t.csv", "--json").json
    (repeated,) = cli("run", "-cd", "conf", "data=trial", "--json").json
    assert repeated["n_features"] == 3
    assert_allclose(repeated["explained_variance"], guessed["explained_variance"])


def test_a_question_is_shown_and_is_no_error(cli, frame):
    frame.assign(depth=["<0.1", *range(29)]).to_csv("t.csv", index=False)
    shown = cli("inspect", "t.csv", "-o", "conf/data/trial.yaml")
    assert "data.below_limit" in shown.out
    assert not Path("conf").exists()
    assert pcalab.inspect("t.csv").stops
    assert not pcalab.inspect("t.csv", below_limit="half").stops
    assert "data.categorical=all" in repr(pcalab.inspect(frame[["kind", "plot"]]))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nothing.csv"], "no file"),
        (["t.csv", "k=2"], "Unknown key"),
        (["t.csv", "-o", "t.csv"], "NAME.yaml"),
        (["t.csv", "-o", "conf/data/wine.yaml"], "built in"),
    ],
)
def test_mistakes(cli, frame, words, said):
    assert said in cli("inspect", *words, status=2).err
