import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from helpers import experiment, normal, reference
from pcalab import PCA, UserError, analyze
from pcalab.api import Dataset, as_text

X = normal(400, 3) * [3, 2, 1]
COLUMNS = dict(zip("abc", X.T, strict=True))
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]


@pytest.fixture(scope="module")
def model():
    return experiment(Dataset("t", X, list("abc")), k=2, evaluate=[]).model


@pytest.mark.parametrize("frame", FRAMES)
def test_any_frame_is_matched_by_name(model, frame):
    shuffled = frame(dict(reversed(COLUMNS.items())))
    assert_allclose(model.transform(shuffled), model.transform(X))
    pca = PCA(2).fit(frame(COLUMNS))
    assert_allclose(pca.transform(shuffled), (X - X.mean(axis=0)) @ reference(X)[1][:2].T)
    assert list(pca.feature_names_in_) == list("abc")
    assert len(pickle.dumps(pca)) < X.nbytes / 2


@pytest.mark.parametrize("frame", FRAMES)
def test_scores_are_matched_by_name(model, frame):
    scores = model.transform(X)
    swapped = frame({"PC2": scores[:, 1], "PC1": scores[:, 0]})
    assert_allclose(model.inverse_transform(swapped), model.inverse_transform(scores))
    with pytest.raises(UserError, match="PC1"):
        model.inverse_transform(frame({"PC2": scores[:, 1], "PC3": scores[:, 0]}))


@pytest.mark.parametrize(
    "row",
    [
        pd.DataFrame({"a": [1.0], "b": pd.Series([pd.NA], dtype=object), "c": [2]}),
        pd.DataFrame({"a": [1.0], "b": pd.array([None], "Int64"), "c": [2]}),
        pl.DataFrame({"a": [1.0], "b": [None], "c": [2]}),
        np.ma.masked_equal([[1, -9999, 2]], -9999),
        [[1, pd.NA, 2]],
    ],
)
def test_every_kind_of_gap_is_filled_or_refused(model, row):
    assert_allclose(model.transform(row), model.transform([[1, X[:, 1].mean(), 2]]))
    with pytest.raises(UserError, match="NaN"):
        PCA(1).fit(pd.DataFrame(COLUMNS) if hasattr(row, "columns") else X).transform(row)


@pytest.mark.parametrize(
    "wrap", [np.array, sparse.csr_array, lambda x: pd.DataFrame(x, None, [*"abc"])]
)
def test_complex_numbers_are_refused(model, wrap):
    with pytest.raises(UserError, match="complex"):
        model.transform(wrap(X + 1j))


def test_a_lazy_frame_is_told_to_collect(model):
    with pytest.raises(UserError, match="collect"):
        model.transform(pl.LazyFrame(COLUMNS))


def test_gaps_in_text_are_empty():
    values = ["a", None, np.nan, pd.NA, pd.NaT, np.ma.masked, np.float32(2), 2.5]
    assert list(as_text(values)) == ["a", "", "", "", "", "", "2", "2.5"]


INDEXES = [
    pd.RangeIndex(400),
    pd.Index(np.arange(400)[::-1] + 7),
    pd.Index([f"s{i}" for i in range(400)], name="sample"),
    pd.date_range("2020-01-01", periods=400),
]


@pytest.mark.parametrize("key", ["drop_rows", "supplementary_rows"])
@pytest.mark.parametrize("index", INDEXES)
def test_rows_go_by_the_index_or_by_a_column_of_names(index, key):
    frame = pd.DataFrame(COLUMNS, index)
    named = frame.assign(name=[f"n{i}" for i in range(400)])
    for data, row in [(frame, index[31]), (named, index[31]), (named, "n31")]:
        model = analyze(data, k=1, preprocess="none", evaluate=[], **{key: [row]}).model
        assert_allclose(model.mean, np.delete(X, 31, axis=0).mean(axis=0))


def test_the_rows_of_an_array_count_from_0():
    scores = analyze(X, k=1, evaluate=[], drop_rows=[0, 31]).scores
    assert list(scores.index) == [i for i in range(400) if i not in (0, 31)]


def test_a_masked_whole_number_is_a_missing_value_as_text():
    assert as_text(np.ma.array([0, 1, 2], mask=[1, 0, 0])).tolist() == ["", "1", "2"]
