"""The reader finds the table in an Excel workbook."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from numpy.testing import assert_allclose, assert_array_equal

from helpers import load, message, normal
from pcalab import UserError

X = normal(12, 3)
FRAME = pd.DataFrame(X, columns=list("abc"))


def test_xlsx_with_a_cover_sheet_a_title_and_a_note():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="cover", index=False)
        FRAME.assign(kind="u").to_excel(book, sheet_name="data", startrow=2, startcol=1)
        book.sheets["data"]["A1"], book.sheets["data"]["A18"] = "Title", "Source: us"
    data = load("t.xlsx", label="kind")
    np.testing.assert_allclose(data.rows.load(), X, 1e-14)
    assert data.features == list("abc")
    assert message("sources.sheet_name", data.notes).arguments["name"] == "data"
    with pytest.raises(UserError, match="cover, data"):
        load("t.xlsx", sheet="nope")


def test_xls():
    book = xlwt.Workbook()
    sheet = book.add_sheet("one")
    for i, row in enumerate([list("abc"), *X.tolist()]):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save("t.xls")
    assert_array_equal(load("t.xls").rows.load(), X)


def test_a_workbook_with_one_far_cell_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save("t.xlsx")
    with pytest.raises(UserError, match="needs about.*GB"):
        load("t.xlsx")


def test_merged_cells_reach_all_their_rows():
    book = openpyxl.Workbook()
    for row in [["Title"], ["field", "a", "b", "c"], *([None, *x] for x in X.tolist())]:
        book.active.append(row)
    book.active["A3"], book.active["A9"] = "north", "south"
    for cells in ("A3:A8", "A9:A13", "B3:B4"):
        book.active.merge_cells(cells)
    book.save("t.xlsx")
    for options in ({}, {"skip": 1}):
        data = load("t.xlsx", label="field", **options)
        assert list(data.labels) == ["north"] * 6 + ["south"] * 5 + [""]
        assert_allclose(data.rows.load()[:3, 0], X[[0, 0, 2], 0])


def test_several_sheets():
    with pd.ExcelWriter("t.xlsx") as book:
        FRAME[:8].to_excel(book, sheet_name="Pilot", index=False)
        FRAME.assign(kind="u").to_excel(book, sheet_name="All rows", index=False)
    with pytest.raises(UserError, match=r"data.sheet=Pilot.*data.sheet='All rows'"):
        load("t.xlsx")
    assert len(load("t.xlsx", guess=False)) == 8
    data = load("t.xlsx", label="kind")
    assert len(data) == 12
    assert (
        message("sources.chosen_sheet", data.conventions.decisions).arguments["others"] == "Pilot"
    )
