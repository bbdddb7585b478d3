"""What R, SPSS, Stata and Weka declare of a column decides what becomes of it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from numpy.testing import assert_array_equal

from helpers import load, message
from pcalab import UserError
from pcalab.api import dense

RDS = Path(__file__).parents[3] / "fixtures" / "rds"
M = np.array([[1.5, 4, 2, 8, 3, 7], [9, 2.5, 6, 1, 4, 4]]).T  # as in make.R
FRAME = pd.DataFrame(M, columns=["a", "b"])


def test_r_factors_dates_and_text_are_no_features():
    data = load(RDS / "kinds.rds", label="day")
    assert list(data.features) == ["a", "b", "a.1"]
    assert_array_equal(data.rows.load(), np.c_[M, [3, np.nan, 1, 5, 9, 2]])
    assert list(data.ids) == ["101", "105", "103", "110", "120", "7"]
    assert list(data.labels[1:5]) == ["2024-02-28", "2024-02-29", "2024-03-01", ""]
    assert data.annotations["zip"][0] == "01234"
    assert data.annotations["at"][2] == "2024-01-01 08:30:01"
    assert load(RDS / "kinds.rds", categorical=["dose"]).levels["dose"] == ["", "10", "20", "30"]


def test_r_compact_vectors():
    data = load(RDS / "compact.rds", label="code")
    assert_array_equal(data.rows.load(), np.c_[M, [6, 5, 4, 3, 2, 1]])
    assert list(data.labels) == ["1", "2", "3", "4", "", "1"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["tibble", "mts", "table", "sparse"])
def test_r_matrices(name):
    data = load(RDS / f"{name}.rds")
    assert_array_equal(dense(data.rows.load()), M)
    assert list(data.features) == (["m.a", "m.b"] if name == "tibble" else ["a", "b"])
    assert not data.warnings


@pytest.mark.parametrize(("name", "what"), [("list", "list .train"), ("array", "3 dimensions")])
def test_other_r_objects_are_refused_by_name(name, what):
    with pytest.raises(UserError, match=what):
        load(RDS / f"{name}.rds")


def test_r_latin1_is_cp1252():
    rdata.write_rds("t.rds", FRAME.assign(k=pd.Categorical(["€uro"] * 6)), encoding="cp1252")
    assert load("t.rds", label="k").labels[0] == "€uro"


@pytest.mark.parametrize(("vector", "fix"), [("24 1 01", "as.integer"), ("14 1 0x1p+2", "ascii")])
def test_what_the_rds_library_cannot_read_is_refused_with_a_fix(vector, fix):
    Path("t.rds").write_text(f"A 3 263681 197888 5 UTF-8 {vector} ".replace(" ", "\n"))
    with pytest.raises(UserError, match=fix):
        load("t.rds")


def test_spss_dates_durations_and_text():
    april = (np.datetime64("2020-04-01") - np.datetime64("1582-10-14")).astype(int) * 86400.0
    hours = np.array([28, 1, 2, 3, 5, 4]) * 3600.0
    frame = FRAME.assign(q=april, m=april, wait=hours, start=hours / 2, zip=["01234", "20095"] * 3)
    formats = {"q": "QYR8", "m": "MOYR8", "wait": "TIME8", "start": "TIME8"}
    pyreadstat.write_sav(frame, "t.sav", variable_format=formats)
    data = load("t.sav", label="q")
    assert_array_equal(data.rows.load(), np.c_[M, hours])
    assert data.labels[0] == "2020-04-01"


def test_spss_nominal_columns_are_classes_unless_they_are_a_scale():
    answers = {"q1": [1, 2, 5, 4, 4, 3], "q2": [2, 2, 5, 3, 1, 3], "q3": [1, 3, 4, 4, 2, 2]}
    frame = FRAME.assign(**answers, sex=[1, 2] * 3, code=[f"00{i}" for i in range(6)])
    pyreadstat.write_sav(frame, "t.sav", variable_measure=dict.fromkeys(frame, "nominal"))
    data = load("t.sav")
    assert list(data.features) == ["a", "b", *answers]
    assert data.ids[1] == "001"
    items = message("sources.nominal_items", data.conventions.decisions)
    assert items.arguments["names"] == "q1, q2, q3"


def test_stata_periods_and_repeated_labels():
    frame = FRAME.assign(q=[241, 242] * 3, m=[720, 721] * 3, y=[2020, 2021] * 3, k=[1, 2, 3] * 2)
    pyreadstat.write_dta(
        frame,
        "t.dta",
        variable_format={"q": "%tq", "m": "%-tmCCYY", "y": "%ty"},
        variable_value_labels={"k": {1: "low", 2: "other", 3: "other"}},
    )
    data = load("t.dta", label="k")
    assert_array_equal(data.rows.load(), M)
    assert list(data.labels[:3]) == ["low", "other", "other"]
    assert (data.annotations["q"][0], data.annotations["m"][1]) == ("2020q2", "2020m2")


@pytest.mark.parametrize(("city", "encoding"), [("北京", "gbk"), ("Köln", "latin-1")])
def test_stata_encoding(city, encoding):
    stored = city.encode(encoding).decode("latin-1")
    FRAME.assign(city=[stored, "x"] * 3).to_stata("t.dta", write_index=False, version=114)
    assert load("t.dta", label="city", encoding=encoding).labels[0] == city


def write_arff(row, kind="date 'yyyyMMdd'"):
    top = "@RELATION\tt\n@attribute\ta\tinteger\n@attribute 'b' real % cm\n"
    top += f"@attribute day {kind}\n@attribute k{{'x, y' z}}\n\t\n@data\n"
    Path("t.arff").write_text(top + "\n".join(row.format(a, b) for a, b in M))


@pytest.mark.parametrize(
    "row",
    [
        "{},{},20240101,'x, y'",
        "{}\t{}\t20240101\t'x, y' % a note",
        "{}, {}, 20240101, 'x, y', {{2}}",
        "{{0 {}, 1 {}, 2 20240101}}, {{2}}",
        ",{},,{} ,20240101,'x, y',\n\x1a",
        "{{,0,{},, 1 {}, 2 20240101,}},",
    ],
)
def test_arff_spellings(row):
    write_arff(row)
    data = load("t.arff")
    assert_array_equal(data.rows.load(), M)
    assert data.annotations["k"][0] == "x, y"


def test_arff_weights_that_differ_and_relational_attributes():
    write_arff("{0},{1},20240101,z,{{{0}}}")
    with pytest.raises(UserError, match="instance weights.*data.guess=false"):
        load("t.arff")
    assert_array_equal(load("t.arff", guess=False).rows.load(), M)
    write_arff("{},,20240101,z")
    with pytest.raises(UserError, match=r"Line 8 .*Write \? for a missing value"):
        load("t.arff")
    write_arff("{},{},'1',z", kind="relational")
    with pytest.raises(UserError, match="day is relational"):
        load("t.arff")
