"""The workbook, the methods paragraph, and both of them and the figures in Chinese."""

import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.datasets import load_wine

import pcalab
from pcalab.api import offered
from pcalab.api.outputs import translate
from pcalab.results.record import Record
from pcalab_plugins.library.figures.gallery import by_id, sections_of
from pcalab_plugins.outputs.workbook.writing import write_workbook

WINE = load_wine(as_frame=True)
FRAME = WINE.data.iloc[::2, :6].set_axis(list("甲乙丙丁戊己"), axis=1).reset_index(drop=True)
KINDS = np.array(list("红白粉"))[WINE.target[::2]]


def cells(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def record_of(result):
    return Record.parse(Path(result.output_dir, "result.json").read_bytes())


def methods(data, **keys):
    return record_of(pcalab.run(data, **{"k": 2, "evaluate": [], **keys})).methods


def test_a_chinese_workbook_has_the_tables_of_spss_in_order(cli):
    result = pcalab.run(FRAME, k=2, evaluate=["variance", "factors"], language="zh")
    book = cells(Path(result.output_dir, "tables.xlsx"))
    order = "描述统计,相关性矩阵,KMO 和巴特利特检验,公因子方差,总方差解释,成分矩阵,旋转后的成分矩阵"
    assert list(book)[:9] == [*order.split(","), "成分得分系数矩阵", "综合得分与排名"]
    values = np.linalg.eigvalsh(FRAME.corr())[::-1]
    explained = np.array(book["总方差解释"][1:7], float)
    assert_allclose(explained[:, 1:3], np.column_stack([values, 100 * values / 6]))
    assert_allclose(explained[1, [3, 6, 9]], 100 * values[:2].sum() / 6)
    assert not re.search("[a-z]{3}", re.sub("（.*?）|pcalab", "", book["说明"][1][0]))
    assert list(pd.read_csv(Path(result.output_dir, "composite.csv")))[-1] == "rank"

    cli("report", result.run_id, "-o", "again.xlsx")
    assert cells("again.xlsx") == book
    assert "占总方差的百分比" in Path(result.output_dir, "summary.svg").read_text("utf-8")


def test_a_run_that_was_stored_without_a_layout_gets_a_workbook(folder):
    result = pcalab.run(FRAME, k=2, evaluate=["factors"])
    stored = json.loads(Path(result.output_dir, "result.json").read_bytes())
    for key in ("sheets", "language", "variable_labels"):
        del stored[key]
    tables = {name: result.tables[name] for name in ("factors", "factor_variance")}
    write_workbook(Path("old.xlsx"), Record.parse(json.dumps(stored)), tables)
    book = cells("old.xlsx")
    assert list(book) == ["Eigenvalues", "Factors", "Factor variance", "Notes"]
    assert "Rotated share" in book["Factor variance"][0]


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_variable_labels_name_the_rows_and_columns(folder, suffix):
    frame = FRAME.iloc[:, :4].set_axis(["q1", "q2", "q3", "mean"], axis=1)
    write = getattr(pyreadstat, f"write_{suffix}")
    write(frame, f"s.{suffix}", column_labels=["Weight", "Same", "Same", None])
    result = pcalab.run(f"s.{suffix}", k=2, evaluate=["factors"], language="zh")
    heading, *rows = cells(Path(result.output_dir, "tables.xlsx"))["相关性矩阵"]
    names = ["Weight", "Same (q2)", "Same (q3)", "mean"]
    assert list(heading[1:]) == [row[0] for row in rows] == names
    assert list(result.tables["factors"].feature) == list(frame)


@pytest.mark.parametrize("role", ["label", "target", "categorical"])
def test_no_evaluator_leaves_a_title_or_an_axis_in_english(folder, role):
    column = FRAME.甲 + np.arange(len(FRAME)) % 5 if role == "target" else KINDS
    FRAME.assign(类=column).to_csv("d.csv", index=False)
    keys = {f"data.{role}": ["类"] if role == "categorical" else "类", "cv.folds": 2}
    result = pcalab.run("d.csv", k=3, evaluate=list(offered("evaluator")), language="zh", **keys)
    record = record_of(result)
    entries = by_id(sections_of(record))
    assert entries["scree_plot"].figure["title"] == "碎石图"
    keys = ("title", "x_title", "y_title", "z_title")
    texts = {entry.figure.get(key, "") for entry in entries.values() for key in keys}
    book = cells(Path(result.output_dir, "tables.xlsx"))
    texts |= {*book, re.sub("（.*?）|pcalab|Ward", "", record.methods)}
    assert [text for text in texts if re.search("[a-z]{3}", text)] == []


def test_the_users_names_are_not_translated(folder):
    frame = FRAME.iloc[:, :2].set_axis(["Weight", "Component"], axis=1)
    result = pcalab.analyze(frame, k=2, language="zh")
    axes = result.plot("the_data_and_its_principal_directions").axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Weight", "Component")
    assert result.plot("scree").axes[0].get_xlabel() == "成分"


@pytest.mark.parametrize("kind", ["preprocessor", "method"])
def test_every_part_says_what_it_does_in_chinese(kind):
    for name, plugin in offered(kind).items():
        phrase = re.sub(r"\$\w+", "1", plugin().phrase.replace("$by", "length"))
        assert phrase and translate(phrase, "zh") != phrase, name


def test_the_paragraph_is_true_of_other_methods(folder):
    gamma = 1 / np.median(pdist(FRAME / FRAME.std(), "sqeuclidean"))
    kernel = methods(FRAME, method="kernel_pca")
    assert float(re.search(r"kernel = rbf, gamma = ([\d.]+)", kernel)[1]) == pytest.approx(
        gamma, rel=0.02
    )
    assert "centred" not in methods(FRAME, method="nmf")

    answers = FRAME.gt(FRAME.median()).replace({True: "yes", False: "no"})
    answers.to_csv("a.csv", index=False)
    keys = {"data.categorical": list(answers)}
    mca = methods("a.csv", **keys)
    assert "multiple correspondence" in mca and "unit variance" not in mca
    assert "correspondence" not in methods("a.csv", method="kernel_pca", **keys)


def test_the_paragraph_tells_of_folds_and_weights(folder):
    FRAME.assign(kind=KINDS, w=1 + np.arange(len(FRAME)) % 3).to_csv("d.csv", index=False)
    keys = {"data.label": "kind", "cv.folds": 3, "cv.repeats": 2}
    compared = methods("d.csv", evaluate=["classifier"], **keys)
    assert re.search("3-fold cross-validation.*stratified by class.*repeated 2 times", compared)
    weighted = methods("d.csv", **keys, **{"data.weights": "w"})
    assert "weighted by w." in weighted and "cross-validation" not in weighted
