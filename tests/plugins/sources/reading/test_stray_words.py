"""Words among numbers stop the run once, with every remedy, unless a key says what they mean."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import experiment, load, normal
from pcalab import UserError
from pcalab.api import spell_keys
from pcalab.config.overrides import values_of_overrides

CLEAN = pd.DataFrame(5 + normal(40, 4), columns=list("abcd")).round(2)


def save(cells, path="t.csv"):
    frame = CLEAN.astype(object)
    for (row, name), cell in cells.items():
        frame.loc[row, name] = cell
    frame.to_csv(path, index=False)
    return path


def test_a_stop_lists_every_problem():
    path = save({(5, "a"): "< 0.10", (9, "b"): "<0.01", (3, "c"): "rotary", (7, "d"): 99})
    with pytest.raises(UserError, match="3 open questions") as stop:
        load(path)
    for words in (
        "< 0.10",
        "<0.01",
        "data.below_limit",
        "data.categorical=[c]",
        "data.codes=[d:99]",
    ):
        assert words in str(stop.value)


def test_a_mixed_column_can_be_categorical_beside_all_the_words():
    CLEAN.assign(cylinders=["rotary", *"456" * 13], kind=["u", "v"] * 20).to_csv(
        "t.csv", index=False
    )
    with pytest.raises(UserError, match=r"data.categorical=\[all,cylinders\]"):
        load("t.csv", categorical="all")
    assert list(load("t.csv", categorical=["all", "cylinders"]).levels) == ["cylinders", "kind"]


@pytest.mark.parametrize(
    ("choice", "share"), [("half", 0.5), ("limit", 1), ("zero", 0), ("missing", np.nan)]
)
def test_detection_limits(choice, share):
    path = save({(5, "a"): "< 0.10", (9, "b"): "<0.04"})
    expected = CLEAN.copy()
    expected.loc[5, "a"] = 0.1 * share
    expected.loc[9, "b"] = 0.04 * share
    assert_allclose(load(path, below_limit=choice).rows.load(), expected)


def test_a_saved_model_reads_detection_limits_as_in_training():
    path = save({(5, "a"): "< 0.10"})
    pcalab.analyze(path, below_limit="half", k=2, evaluate=[]).model.save("model.npz")
    model = pcalab.Model.load("model.npz")
    row = {"a": "<0.5", "b": 5, "c": 5, "d": 5}
    assert_allclose(model.transform(row), model.transform({**row, "a": 0.25}))


def test_error_cells_are_missing():
    path = save({(3, "d"): "#DIV/0!", (8, "d"): "#VALUE!", (9, "a"): "#REF!"})
    assert np.isnan(load(path).rows.load()).sum() == 3


def test_a_row_with_no_value_is_no_sample():
    path = save({(0, name): "-" for name in "abcd"})
    outcome = experiment({"name": "file", "path": path})
    assert_allclose(outcome.data.rows.load(), CLEAN[1:])
    assert "1 row with no value" in outcome.warnings


def test_words_that_come_late_make_a_column_of_text():
    frame = pd.DataFrame(normal(30_000, 3), columns=list("abc")).assign(
        won=[""] * 29_000 + ["Y", "N"] * 500
    )
    frame.to_csv("t.csv", index=False)
    assert load("t.csv").features == list("abc")


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("word", ["$5", "n.d!", "it's", "< 3, or so"])
def test_a_remedy_survives_the_shell(word):
    command = f"printf %s {spell_keys({'gaps': [word]})}"
    passed = subprocess.run(["bash", "-c", command], capture_output=True, text=True).stdout
    assert values_of_overrides([passed]) == {"data.gaps": [word]}
