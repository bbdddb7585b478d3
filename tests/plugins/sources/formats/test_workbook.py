"""The reader finds the table in an Excel workbook."""

import zipfile
from datetime import timedelta

import openpyxl
import pandas as pd
import pytest
import xlwt
from numpy.testing import assert_allclose, assert_array_equal

from helpers import load, message, normal
from pcalab import UserError

X = normal(12, 3)
FRAME = pd.DataFrame(X, columns=list("abc"))


def save(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("t.xlsx")


def test_xlsx_with_a_cover_sheet_a_title_and_a_note():
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"About": ["A survey"]}).to_excel(book, sheet_name="cover", index=False)
        FRAME.assign(kind="u").to_excel(book, sheet_name="data", startrow=2, startcol=1)
        book.sheets["data"]["A1"], book.sheets["data"]["A18"] = "Title", "Source: us"
    data = load("t.xlsx", label="kind")
    assert_allclose(data.rows.load(), X, 1e-14)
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
    save([[1], *[[]] * 100_000, {"XFD": 1}])
    with pytest.raises(UserError, match="needs about.*GB"):
        load("t.xlsx")


def test_merged_cells_reach_all_their_rows():
    rows = [[{0: "north", 6: "south"}.get(i), *x] for i, x in enumerate(X.tolist())]
    save([["Title"], ["field", "a", "b", "c"], *rows], merged=["A3:A8", "A9:A13", "B3:B4"])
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
    chosen = message("sources.chosen_sheet", data.conventions.decisions)
    assert chosen.arguments["name"] == "All rows"


def test_durations_are_in_seconds_or_in_days():
    save([["a", "wait"], *([x, timedelta(hours=x)] for x in (1.5, 30, 6))])
    assert_array_equal(load("t.xlsx").rows.load()[:, 1], [5400, 108_000, 21_600])
    assert_array_equal(load("t.xlsx", durations="stored").rows.load()[:, 1], [0.0625, 1.25, 0.25])


def test_ods_with_durations():
    cell = '<table:table-cell office:value-type="time" office:time-value="{}"/>'
    times = ["PT01H30M00S", "PT255H00M01.5S", "-PT01H00M00S"]
    rows = "".join(f"<table:table-row>{cell.format(x)}</table:table-row>" for x in times)
    with zipfile.ZipFile("t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    assert_array_equal(load("t.ods").rows.load()[:, 0], [5400, 918_001.5, -3600])
