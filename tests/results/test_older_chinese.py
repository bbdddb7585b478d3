"""A run that was stored with `language=zh` and English figures is translated when it is read.

The fixture is a trimmed result.json of such a release. The expected texts are those that it drew.
"""

import json

import pytest

from helpers import ROOT, read_json
from pcalab.results.record import Record


@pytest.fixture
def stored():
    return read_json(ROOT / "tests/fixtures/older_chinese.json")


def figures_of(stored):
    sections = Record.parse(json.dumps(stored)).sections
    return {figure["id"]: figure for section in sections for figure in section.figures}


def test_figures_are_translated_and_keep_the_ids_of_their_english_titles(stored):
    figures = figures_of(stored)
    assert list(figures) == ["scree_plot", "distances", "gain_against_k"]
    scree = figures["scree_plot"]
    assert scree["title"] == "碎石图"
    assert scree["y_title"] == "占总方差的百分比 (%)"
    assert scree["caption"] == "Kaiser 准则（方差大于变量的平均方差）保留 2 个成分。"
    assert [series["name"] for series in scree["series"]] == ["各成分", "累积"]
    assert figures["distances"]["marks"] == {"T² 控制限": 1}
    assert figures["gain_against_k"]["y_title"] == "增益 (dB)"


def test_axes_stay_in_english_only_if_they_are_all_the_user_s_features(stored):
    assert "Component" in stored["features"]
    assert figures_of(stored)["scree_plot"]["x_title"] == "成分"
    stored["sections"][0]["figures"][0]["y_title"] = "Weight"
    figure = figures_of(stored)["scree_plot"]
    assert (figure["x_title"], figure["y_title"]) == ("Component", "Weight")


def test_sheets_are_translated(stored):
    variance, pattern = Record.parse(json.dumps(stored)).sheets
    assert variance.title == "总方差解释"
    assert variance.headings["share"] == "初始特征值：方差百分比"
    assert list(variance.added) == ["提取载荷平方和：总计"]
    assert pattern.note == "提取方法：主成分分析法。旋转方法：凯撒正态化直接斜交法。"


@pytest.mark.parametrize("change", [{"language": "en"}, {"message_ids": {}, "declared": {}}])
def test_english_runs_and_newer_runs_are_not_translated(stored, change):
    stored["sections"] = stored["sections"][:1]
    stored["sections"][0]["figures"][0]["id"] = "scree_plot"
    assert figures_of(stored | change)["scree_plot"]["title"] == "Scree plot"
