"""The `formats` extra reads the files of statistics packages and of AnnData."""

import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from numpy.testing import assert_array_equal
from scipy import sparse

from helpers import load, normal
from pcalab import UserError
from pcalab.api import dense

X = normal(12, 3).round(3)
CODES, KINDS = [1, 2, 2] * 4, ["north", "south", "south"] * 4
LABELS = {"kind": {1: "north", 2: "south"}}
FRAME = pd.DataFrame(X, columns=list("abc"))


def check(data, values=X):
    assert_array_equal(dense(data.rows.load()), values)
    assert list(data.labels) == KINDS


def test_spss_with_value_labels_and_a_missing_code():
    frame, values = FRAME.assign(kind=CODES), X.copy()
    frame.loc[4, "b"], values[4, 1] = 99, np.nan
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=LABELS, missing_ranges={"b": [99]})
    check(load("t.sav", label="kind"), values)
    assert "checks.labelled_codes" in load("t.sav").warning_ids


def test_stata_with_value_labels():
    FRAME.assign(kind=CODES).to_stata("t.dta", write_index=False, value_labels=LABELS)
    check(load("t.dta", label="kind"))


def test_a_nominal_arff_attribute_of_digits_is_no_feature():
    top = ["% a note", "@relation t", *(f"@attribute {name} numeric" for name in "abc")]
    top += ["@attribute kind {north,south}", "@attribute batch {1,2}", "@data", ""]
    rows = FRAME.assign(kind=KINDS, batch=CODES).to_csv(header=False, index=False)
    Path("t.arff").write_text("\n".join(top) + rows)
    check(load("t.arff", label="kind"))


@pytest.mark.parametrize("name", ["t.rds", "t.xpt", "t.feather"])
def test_a_frame(name):
    frame = FRAME.assign(kind=KINDS)
    rdata.write_rds("t.rds", frame.astype({"kind": "category"}))
    pyreadstat.write_xport(frame, "t.xpt")
    frame.to_feather("t.feather")
    check(load(name, label="kind"))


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


def test_h5ad_of_anndata_0_14_with_a_frame_in_obsm_and_no_x():
    columns = {"": [f"cell{i}" for i in range(12)], **FRAME.to_dict("list"), "CD4/CD8": KINDS}
    with h5py.File("t.h5ad", "w") as file:
        for place, names in (("obs", ["", "CD4/CD8"]), ("var", [""]), ("obsm/item_0", columns)):
            file[f"{place}/columns"] = list(names)
            file[place].update({f"column_{i}": columns[name] for i, name in enumerate(names)})
            file[place].attrs.update({"df:index": 0, "df:shape": (12, len(names))})
        file["obsm/keys"], file["obsm"].attrs["encoding-version"] = ["adt"], "0.2.0"
    with pytest.raises(UserError, match="no matrix X.*data.sheet: adt"):
        load("t.h5ad")
    check(data := load("t.h5ad", label="CD4/CD8", sheet="adt"))
    assert data.features == list("abc") and data.ids[3] == "cell3"


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    rdata.write_rds("t.rds", FRAME)
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(UserError, match=r"pip install .*\[formats\]"):
        load("t.rds")
