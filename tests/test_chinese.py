"""With `language=zh`, the workbook, the figures and the methods paragraph are in Chinese."""

import re
from pathlib import Path
from string import Template

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine

import pcalab
from pcalab.api import build, offered
from pcalab.api.outputs import translate
from pcalab_plugins.library.figures.gallery import sections_of

WINE = load_wine(as_frame=True)
FRAME = WINE.data.iloc[::2, :6].set_axis(list("甲乙丙丁戊己"), axis=1).reset_index(drop=True)
KINDS = np.array(list("红白粉"))[WINE.target[::2]]

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


def cells(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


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


@pytest.mark.parametrize("role", ["label", "target", "categorical"])
def test_no_evaluator_leaves_a_title_or_an_axis_in_english(tmp_path, role):
    column = FRAME.甲 + np.arange(len(FRAME)) % 5 if role == "target" else KINDS
    keys = {role: ["类"] if role == "categorical" else "类", "k": 3, "cv": {"folds": 2}}
    evaluators = list(offered("evaluator"))
    result = pcalab.analyze(FRAME.assign(类=column), evaluate=evaluators, language="zh", **keys)
    figures = [figure for section in sections_of(result.record) for figure in section.figures]
    assert {figure["id"]: figure["title"] for figure in figures}["scree_plot"] == "碎石图"
    titles = ("title", "x_title", "y_title", "z_title")
    texts = {figure.get(key, "") for figure in figures for key in titles}
    build("workbook").write(result, tmp_path)
    texts |= {*cells(tmp_path / "tables.xlsx")}
    texts |= {re.sub("（.*?）|pcalab|Ward", "", result.record.methods)}
    assert [text for text in texts if re.search("[a-z]{3}", text)] == []


def test_the_users_names_are_not_translated():
    frame = FRAME.iloc[:, :2].set_axis(["Weight", "Component"], axis=1)
    result = pcalab.analyze(frame, k=2, language="zh")
    axes = result.plot("the_data_and_its_principal_directions").axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Weight", "Component")
    assert result.plot("scree").axes[0].get_xlabel() == "成分"


@pytest.mark.parametrize("kind", ["preprocessor", "method"])
def test_every_plugin_s_phrase_has_its_chinese_with_the_same_fields(kind):
    for name, plugin in offered(kind).items():
        phrase = plugin().phrase
        chinese = translate(phrase, "zh")
        assert chinese != phrase, name
        assert {*Template(chinese).get_identifiers()} == {*Template(phrase).get_identifiers()}, name


@pytest.mark.parametrize(
    "keys",
    [
        {"label": "类"},
        {"label": "类", "method": "lda", "k": 2},
        {"target": "数", "method": "pls", "split": "集"},
        {"categorical": ["类"], "supplementary": ["数"], "k": "auto"},
        {"method": "factor_analysis", "k": "auto"},
    ],
    ids=lambda keys: "-".join(keys),
)
def test_everything_that_a_run_says_has_an_id_and_is_translated(keys):
    more = {
        "类": KINDS,
        "数": FRAME.甲 + np.arange(len(FRAME)) % 5,
        "集": np.resize(["train", "train", "train", "test"], len(FRAME)),
    }
    frame = FRAME.assign(**{name: x for name, x in more.items() if name in str(keys)})
    frame.iloc[3, 1] = np.nan
    keys = {"k": 3, "cv": {"folds": 2}, "evaluate": list(offered("evaluator")), **keys}
    result = pcalab.analyze(frame, language="zh", **keys)
    record = result.record
    lines = [*result.findings, *record.warnings, *record.read, *record.done, *record.next_steps]
    assert [line for line in lines if not hasattr(line, "id")] == []
    captions = [figure["caption"] for part in sections_of(record) for figure in part.figures]
    two_english_words = re.compile(r"\b[a-z]{2,} [a-z]{2,}\b")
    assert [text for text in [*lines, *captions] if two_english_words.search(text)] == []
