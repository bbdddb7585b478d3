"""What is not a measurement gets a warning, and the option that it names mends it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from helpers import experiment, load, normal
from pcalab import UserError

X = (50 + 10 * normal(24, 5)).round(2)
FRAME = pd.DataFrame(X, pd.Index([f"r{i}" for i in range(24)], name="site"), list("abcde"))


def read(frame, **options):
    frame.to_csv("t.csv")
    return load("t.csv", **options)


def test_clean_tables_are_quiet():
    assert not read(FRAME).warnings
    random = np.random.default_rng(0)
    for values in (random.integers(1, 6, (60, 8)), random.poisson(3, (60, 8)), normal(60, 8)):
        assert not read(pd.DataFrame(values).add_prefix("q")).warnings


@pytest.mark.parametrize("name", ["iris", "wine", "digits", "breast_cancer"])
def test_built_in_sets_get_no_such_warning(name):
    warnings = experiment({"name": name}, evaluate=[]).warnings
    assert "data.gaps" not in warnings and "looks like" not in warnings


@pytest.mark.parametrize("code", [-999, 9999, -9999.9, -1])
def test_a_number_that_stands_for_a_gap(code):
    frame = FRAME.copy()
    frame.iloc[[3, 9], 1] = code
    data = read(frame)
    assert f"data.gaps=[{code}]" in data.warnings and data.rows.load()[3, 1] == code
    mended = read(frame, gaps=[code])
    assert not mended.warnings
    assert_array_equal(mended.rows.load(), frame.replace(code, np.nan))


@pytest.mark.parametrize("at", [0, 11])
def test_a_row_that_is_the_sum_of_the_others(at):
    total = FRAME.sum().round(2).to_frame("East").T
    frame = pd.concat([FRAME[:at], total, FRAME[at:]])
    assert "The row East is the sum" in read(frame).warnings
    assert_array_equal(read(frame, drop_rows=["East"]).rows.load(), X)
    with pytest.raises(UserError, match="data.drop_rows.*East"):
        read(frame, drop_rows=["Eats"])


def test_annotation_columns_and_an_axis_in_a_transposed_table():
    frame = FRAME.copy()
    frame.insert(0, "Start", np.arange(24) ** 2 * 1000 + 5000)
    assert "Start" in read(frame, transpose=True).warnings
    assert_array_equal(read(frame, transpose=True, drop_rows=["Start"]).rows.load(), X.T)
    spectra = FRAME.set_axis(pd.Index(np.geomspace(400, 2500, 24).round(1), name="nm"))
    assert "data.id=nm" in read(spectra, transpose=True).warnings
    assert_array_equal(read(spectra, transpose=True, id="nm").rows.load(), X.T)


@pytest.mark.parametrize(("name", "values"), [("z", [1, 2, 3]), ("when", [2019, 2020, 2021])])
def test_class_codes_and_years_stay_features(name, values):
    frame = FRAME.assign(**{name: values * 8})
    data = read(frame)
    assert f"data.drop={name}" in data.warnings and name in data.features
    assert not read(frame, label=name).warnings


def test_genes_in_rows():
    genes = pd.Index([f"ENSG{i:011}" for i in range(200)], name="name")
    frame = pd.DataFrame(np.exp(normal(200, 6)), genes).add_prefix("mouse")
    assert "data.transpose=true" in read(frame).warnings
    assert not read(frame, transpose=False).warnings


def test_a_correlation_matrix():
    assert "a correlation matrix" in read(FRAME.corr()).warnings


def test_a_table_of_words():
    frame = FRAME[["a", "b"]].assign(**{f"q{i}": ["yes", "no"] * 12 for i in range(5)})
    assert "data.categorical" in read(frame).warnings


def test_a_larger_sheet():
    with pd.ExcelWriter("t.xlsx") as book:
        FRAME[:8].to_excel(book, sheet_name="Summary")
        FRAME.to_excel(book, sheet_name="Data")
    assert "data.sheet: Data (25 × 6)" in load("t.xlsx").warnings
    assert_allclose(load("t.xlsx", sheet="Data").rows.load(), X)


def test_a_row_of_zeros_cannot_be_normalized():
    frame = FRAME.copy()
    frame.loc["r7"] = 0
    outcome = experiment(read(frame), preprocess="normalize", normalize={"by": "total"})
    assert "cannot be scaled by normalize: r7" in outcome.warnings
