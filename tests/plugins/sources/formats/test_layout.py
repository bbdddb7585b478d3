"""The reader finds the header and the numbers in the text that other programs write."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from helpers import ids_in, load, message, normal
from pcalab import UserError
from pcalab.base.resources import using

X = (50 + 10 * normal(12, 4)).round(2)
NAMES = [f"r{i}" for i in range(12)]
FRAME = pd.DataFrame(X, pd.Index(NAMES, name="site"), list("abcd"))


def text(*top, rows=X, names=NAMES, separator=",", **options):
    lines = [separator.join([name, *map(str, row)]) for name, row in zip(names, rows, strict=True)]
    Path("t.txt").write_text("\n".join([*top, *lines]) + "\n", "utf-8")
    return load("t.txt", **options)


@pytest.mark.parametrize(
    ("top", "features"),
    [
        ([",root,,leaf,", "site,N,P,N,P"], ["root N", "root P", "leaf N", "leaf P"]),
        (['"site,a,b,c,d"'], list("abcd")),
    ],
)
def test_headers(top, features):
    data = text(*top)
    assert data.features == features and list(data.ids) == NAMES
    assert_array_equal(data.rows.load(), X)


def test_a_class_row_in_a_transposed_table():
    data = text("gene,m1,m2,m3,m4", "class,ctl,ctl,trt,trt", transpose=True, label="class")
    assert list(data.labels) == ["ctl", "ctl", "trt", "trt"]
    assert_array_equal(data.rows.load(), X.T)


def test_a_geo_series_matrix():
    top = [
        '!Series_title\t"A study"',
        "!Sample_characteristics_ch1" + '\t"tissue: liver"' * 2 + '\t"tissue: lung"' * 2,
        "!series_matrix_table_begin",
        '"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"',
    ]
    text(*top, separator="\t")
    with Path("t.txt").open("a") as file:
        file.write("!series_matrix_table_end\n")
    data = load("t.txt", label="tissue")
    assert list(data.labels) == ["liver", "liver", "lung", "lung"] and data.features == NAMES
    assert_array_equal(data.rows.load(), X.T)


@pytest.mark.parametrize("top", [[], ["12 4"]])
def test_word_vectors(top):
    words = ["the", ",", '"', "#", "of", "NA", "2010", *NAMES[7:]]
    data = text(*top, names=words, separator=" ")
    assert list(data.ids) == words
    assert_array_equal(data.rows.load(), X)


def test_names_that_read_as_numbers():
    data = text("site,1.1,1.10,1e3,007", header=True)
    assert data.features == ["1.1", "1.10", "1e3", "007"]


@pytest.mark.parametrize("memory", [None, 20_000])
def test_percentages_money_and_full_width_digits(memory):
    wide = str.maketrans("0123456789.", "０１２３４５６７８９．")
    values = np.tile(X, (30, 1))
    rows = [(f"{a}%", f'"${b * 100:,.2f}"', str(c).translate(wide), d) for a, b, c, d in values]
    with using(memory=memory):
        data = text("site,a,b,c,d", rows=rows, names=NAMES * 30)
    assert (data.rows.array is None) == bool(memory)
    assert message("sources.signs_removed", data.notes).arguments["names"] == "a (%), b ($)"
    assert_allclose(data.rows.load(), values * [1, 100, 1, 1])


def test_flags_are_features_when_named():
    FRAME.assign(wet=[True, False] * 6).to_csv("t.csv")
    assert "sources.reason_flag" in ids_in(load("t.csv").notes)
    assert list(load("t.csv", columns=["a", "wet"]).rows.load()[:, 1]) == [1, 0] * 6


@pytest.mark.parametrize("word", ["broken", "<0.05"])
def test_a_stray_word_can_be_a_gap(word):
    rows = X.astype(object)
    rows[5, 2] = word
    with pytest.raises(UserError, match="data.gaps"):
        text("site,a,b,c,d", rows=rows)
    assert np.isnan(load("t.txt", gaps=[word]).rows.load()).nonzero() == (5, 2)


def test_a_format_in_place_of_the_suffix():
    FRAME.to_csv("t.xls")
    with pytest.raises(UserError, match="data.format"):
        load("t.xls")
    assert_array_equal(load("t.xls", format="text").rows.load(), X)
    Path("t.xls").write_text("<html><table><tr><td>1</td></tr></table></html>")
    with pytest.raises(UserError, match="HTML"):
        load("t.xls")


@pytest.mark.parametrize(
    "content", ["x1,x2\np,1,5\nq,3,4\nr,2,8\n", "x1 x2 \np 1 5\nq 3 4\nr 2 8\n"]
)
def test_a_header_one_field_short(content):
    Path("t.txt").write_text(content)
    data = load("t.txt")
    assert data.features == ["x1", "x2"] and list(data.ids) == list("pqr")
