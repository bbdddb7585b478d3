"""The types of Arrow's columns decide which columns are features."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pcalab
from helpers import load, message, normal
from pcalab import UserError

X = normal(12, 3)
FRAME = pd.DataFrame(X, columns=list("abc"))


def test_parquet_with_an_index_and_lists():
    frame = FRAME.assign(kind=["u", "v"] * 6).set_index(
        pd.Index(np.arange(12) ** 2, name="patient")
    )
    frame.to_parquet("t.parquet", row_group_size=5)
    data = load("t.parquet", label="kind")
    assert_array_equal(data.rows.load(), X)
    assert data.ids[3] == "9" and data.labels[1] == "v"
    pd.DataFrame({"embedding": list(X.astype(np.float32))}).to_parquet("lists.parquet")
    assert_array_equal(load("lists.parquet").rows.load(), X.astype(np.float32))


def test_parquet_with_a_stray_word():
    FRAME.assign(b=[*map(str, X[:-1, 1]), "oops"]).to_parquet("t.parquet")
    with pytest.raises(UserError, match="'b' has 'oops' .data row 12"):
        load("t.parquet", columns=["a", "b"])


def test_what_a_frame_declares_is_no_feature():
    frame = FRAME.assign(
        dose=pd.Categorical([10, 20, 30] * 4),
        zip=["01234", "99501"] * 6,
        year=pd.period_range("2001", periods=12, freq="Y"),
        price=["1,500.5", "20"] * 6,
        share=["50%", "7%"] * 6,
        tags=[[1.0] * (i % 3 + 1) for i in range(12)],
    ).set_axis(pd.RangeIndex(100, 124, 2, name="plot"))
    frame.to_parquet("t.parquet", row_group_size=5)
    data = load("t.parquet", label="year")
    assert data.features == list("abc") and data.labels[0] == "2001"
    assert data.id_name == "plot" and list(data.ids) == [str(i) for i in range(100, 124, 2)]
    unread = message("sources.text_unread", data.conventions.decisions)
    assert unread.arguments["names"] == "price, share"
    assert load("t.parquet", drop=["tags"]).features == list("abc")
    named = load("t.parquet", columns=["dose", "zip", "price", "share"])
    assert_allclose(named.rows.load()[0], [10, 1234, 1500.5, 50])
    with pytest.raises(UserError, match="differing lengths"):
        load("t.parquet", columns=["a", "tags"])
    for held in (frame, pa.Table.from_pandas(frame)):
        assert pcalab.analyze(held, k=1, evaluate=["variance"]).features == list("abc")


def test_a_frame_that_is_all_text_is_read():
    FRAME.astype(str).assign(zip=["01234", "99501"] * 6).to_parquet("t.parquet")
    data = load("t.parquet")
    assert_allclose(data.rows.load(), X)
    assert message("sources.text_read", data.conventions.decisions).arguments["names"] == "a, b, c"


def test_one_short_embedding_is_not_lost_in_silence():
    FRAME.assign(e=[[1.0, 2.0]] * 11 + [[1.0]]).to_parquet("t.parquet")
    with pytest.raises(UserError, match=r"not all of length 2.*data.drop"):
        load("t.parquet")
    assert_allclose(load("t.parquet", drop=["e"]).rows.load(), X)
