"""The `formats` extra reads the files of SPSS, Stata, Weka, R, MATLAB and AnnData."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from numpy.testing import assert_array_equal
from scipy import io, sparse

from helpers import load, normal
from pcalab import UserError
from pcalab.api import dense

X = normal(12, 3).round(3)
CODES, KINDS = [1, 2, 2] * 4, ["north", "south", "south"] * 4
FRAME = pd.DataFrame(X, columns=list("abc"))


def check(data, values=X):
    assert_array_equal(dense(data.rows.load()), values)
    assert list(data.labels) == KINDS


def test_spss_with_value_labels_and_a_missing_code():
    frame, values = FRAME.assign(kind=CODES), X.copy()
    frame.loc[4, "b"], values[4, 1] = 99, np.nan
    labels = {"kind": {1: "north", 2: "south"}}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels, missing_ranges={"b": [99]})
    check(load("t.sav", label="kind"), values)
    assert "sources.labelled_codes" in load("t.sav").warning_ids


def test_stata_with_value_labels():
    labels = {"kind": {1: "north", 2: "south"}}
    FRAME.assign(kind=CODES).to_stata("t.dta", write_index=False, value_labels=labels)
    check(load("t.dta", label="kind"))


def test_arff():
    top = ["% a note", "@relation t", *(f"@attribute {name} numeric" for name in "abc")]
    top += ["@attribute kind {north,south}", "@attribute batch {1,2}", "@data", ""]
    rows = FRAME.assign(kind=KINDS, batch=CODES).to_csv(header=False, index=False)
    Path("t.arff").write_text("\n".join(top) + rows)
    check(load("t.arff", label="kind"))


def test_rds():
    rdata.write_rds("t.rds", FRAME.assign(kind=pd.Categorical(KINDS)))
    check(load("t.rds", label="kind"))


@pytest.mark.parametrize("form", [np.array, sparse.csc_matrix])
def test_matlab(form):
    io.savemat("t.mat", {"X": form(X), "y": np.array(KINDS, object)[:, None]})
    check(load("t.mat", label="y"))


def test_matlab_7_3():
    with h5py.File("t.mat", "w", userblock_size=512) as file:
        for name, values in (("X", X.T), ("y", [CODES])):
            file[name] = np.array(values, float)
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with Path("t.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    data = load("t.mat", label="y")
    assert_array_equal(data.rows.load(), X)
    assert list(data.labels) == list(map(str, CODES))


def test_h5ad():
    held = sparse.csr_array(X)
    with h5py.File("t.h5ad", "w") as file:
        for part in ("data", "indices", "indptr"):
            file[f"X/{part}"] = getattr(held, part)
        file["X"].attrs.update({"shape": X.shape, "encoding-type": "csr_matrix"})
        file["layers/twice"] = 2 * X
        file["obs/_index"], file["var/_index"] = [f"cell{i}" for i in range(12)], list("abc")
        file["obs/kind/categories"], file["obs/kind/codes"] = KINDS[:2], np.array(CODES) - 1
        file["obs"].attrs.update({"_index": "_index", "column-order": ["kind"]})
        file["var"].attrs["_index"] = "_index"
    check(data := load("t.h5ad", label="kind"))
    assert data.rows.sparse and data.features == list("abc") and data.ids[3] == "cell3"
    check(load("t.h5ad", label="kind", sheet="twice"), 2 * X)


@pytest.mark.parametrize("suffix", ["sav", "dta", "arff", "rds", "mat", "h5ad"])
def test_a_damaged_file_is_a_plain_error(suffix):
    Path(f"t.{suffix}").write_bytes(b"not what its name says\n" * 20)
    with pytest.raises(UserError, match=f"t.{suffix}"):
        load(f"t.{suffix}")


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    rdata.write_rds("t.rds", FRAME)
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(UserError, match=r"pip install .*\[formats\]"):
        load("t.rds")
