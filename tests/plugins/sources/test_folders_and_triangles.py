from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import load, normal
from pcalab import UserError

X = normal(12, 3)
FRAME = pd.DataFrame(X, columns=list("abc"))
R = np.array(
    [[1, 0.45, -0.3, 0.1], [0.45, 1, 0.2, 0.25], [-0.3, 0.2, 1, 0.15], [0.1, 0.25, 0.15, 1]]
)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")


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
    assert "Left out price, share" in data.conventions.decisions[0]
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
    assert "Read the text in a, b, c" in data.conventions.decisions[0]


def test_one_short_embedding_is_not_lost_in_silence():
    FRAME.assign(e=[[1.0, 2.0]] * 11 + [[1.0]]).to_parquet("t.parquet")
    with pytest.raises(UserError, match=r"not all of length 2.*data.drop"):
        load("t.parquet")
    assert_allclose(load("t.parquet", drop=["e"]).rows.load(), X)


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
    assert len(data) == 12 and "data.sheet takes Pilot" in data.conventions.decisions[0]


@pytest.mark.parametrize("text", ["x1,x2\np,1,5\nq,3,4\nr,2,8\n", "x1 x2 \np 1 5\nq 3 4\nr 2 8\n"])
def test_a_header_one_field_short(text):
    write("t.txt", text)
    data = load("t.txt")
    assert data.features == ["x1", "x2"] and list(data.ids) == list("pqr")


PRINTED = [
    "a b c d\na 1\nb .45 1\nc -.3 .2 1\nd .1 .25 .15 1",
    "a 1\nb .45 1\nc -.3 .2 1\nd .1 .25 .15 1",
    "  a b c d\na 1 .45 -.3 .1\nb   1 .2 .25\nc     1 .15\nd       1",
    "a b c d\n1\n.45 1\n-.3 .2 1\n.1 .25 .15 1",
    "a b c\nb .45\nc -.3 .2\nd .1 .25 .15",
    ",b,c,d\na,.45,-.3,.1\nb,,.2,.25\nc,,,.15",
    ",a,b,c,d\nb,.45,1,.2,.25\na,1,.45,-.3,.1\nd,.1,.25,.15,1\nc,-.3,.2,1,.15",
    "Table 2\nVariable,M,SD,1,2,3,4\n1. a,3.1,.5,—\n2. b,2,1,.45**,—\n3. c,4,.7,−.30*,.20,—\n"
    "4. d,3,.9,.10,.25*,.15,—\nNote. N = 50.\n* p < .05",
    "Variable M SD 1 2 3\n1. a 3.1 .5\n2. b 2 1 .45**\n3. c 4 .7 –.30* .20\n4. d 3 .9 .10 .25 .15",
    "\t1\t2\t3\t4\tM\tSD\n1. a\t(.81)\t.45**\t-.3\t.1\t3\t1\n2. b\t\t(.9)\t.2\t.25\t3\t1\n"
    "3. c\t\t\t(.7)\t.15\t2\t\n4. d\t\t\t\t(.8)\t4\t2",
    "1 2 3 4 M SD\n1. a - 3 1\n2. b .45 - 3 1\n3. c -.3 .2 - 2 2\n4. d .1 .25 .15 - 3 1",
    ";1;2;3;4\na;-\nb;0,45**;-\nc;-0,3*;0,2;-\nd;0,1;0,25;0,15;-\nM;3;4;2;1\nSD;1;1;2;1",
]


@pytest.mark.parametrize("text", PRINTED)
def test_printed_triangles(text):
    write("r.txt", text)
    data = load("r.txt", matrix="correlation", n=50)
    assert data.features == list("abcd")
    assert_allclose(np.cov(data.rows.load().T), R, atol=1e-12)


@pytest.mark.parametrize(
    "text, names",
    [
        ("Item 1 1\nItem 2 .5 1\nItem 3 .2 .3 1", ["Item 1", "Item 2", "Item 3"]),
        ("1 2\n1. Trait fear\n2. Low mood .5\n3. N .2 .3", ["Trait fear", "Low mood", "N"]),
        ("a,b,c,v,note\n1,.5,.2,a,ok\n.5,1,.3,b,ok\n.2,.3,1,c,ok", ["a", "b", "c"]),
        ("1\n.5 1\n.2 .3 1", ["x1", "x2", "x3"]),
        (",400,410,420\n400,1,.5,.2\n410,.5,1,.3\n420,.2,.3,1", ["400", "410", "420"]),
    ],
)
def test_names_in_a_triangle(text, names):
    write("r.txt", text)
    data = load("r.txt", matrix="correlation", n=50)
    assert data.features == names
    assert_allclose(np.cov(data.rows.load().T)[2], [0.2, 0.3, 1])


@pytest.mark.parametrize(
    "text, cause",
    [
        (",a,b,c\na,1\nb,ns,1\nc,.2,.3,1", "a with b|'ns'"),
        (",a,b,c\na,1\nb,.5,1\nc,.2,,1", "lacks a number"),
        (",a,b,c\na,4\nb,.5,2\nc,.2,.3,3", "covariance"),
    ],
)
def test_a_faulty_triangle(text, cause):
    write("r.csv", text)
    with pytest.raises(UserError, match=cause):
        load("r.csv", matrix="correlation", n=50)


def test_spss_matrix_file():
    import pyreadstat

    spread = np.array([1, 2, 3, 4])
    frame = pd.DataFrame([[9] * 4, spread, [80] * 4, *R], columns=list("abcd"))
    frame.insert(0, "VARNAME_", ["", "", "", *"abcd"])
    frame.insert(0, "ROWTYPE_", ["MEAN", "STDDEV", "N", *["CORR"] * 4])
    pyreadstat.write_sav(frame, "r.sav")
    frame.to_csv("r.csv", index=False)
    for file in ("r.sav", "r.csv"):
        data = load(file)
        assert data.rowless and len(data) == 80 and "SPSS" in data.conventions.decisions[0]
        assert_allclose(np.cov(data.rows.load().T), R)
        rows = load(file, matrix="covariance").rows.load()
        assert_allclose(np.cov(rows.T), R * np.outer(spread, spread))
    assert len(load("r.sav", guess=False)) == 7


def test_a_folder_of_tables():
    write("t/README.txt", "About these files")
    counted = FRAME.assign(n=[1, 2, 3, 4] * 3)[list("nabc")]
    counted[:4].to_csv("t/m1.csv", index=False)
    counted[4:8][list("cban")].to_csv("t/m2.csv", index=False, sep=";", decimal=",")
    counted[8:].to_excel("t/m10.xlsx", index=False)
    data = load("t", label="file")
    assert_allclose(data.rows.load(), X)
    assert list(data.labels[::4]) == ["m1.csv", "m2.csv", "m10.xlsx"]
    assert len(set(load("t", groups="file").groups)) == 3
    FRAME.to_csv("t/odd.csv", index=False)
    with pytest.raises(UserError, match=r"odd.csv has other columns"):
        load("t")


@pytest.mark.parametrize("header", ["", "Instrument: one\nnm\tabsorbance\n"])
def test_a_folder_of_spectra(cli, header):
    spectra = normal(6, 20)
    spectra[0, 0] = 0
    for i, spectrum in enumerate(spectra):
        lines = [f"{400 + 2.5 * j}\t{value}\n" for j, value in enumerate(spectrum)]
        write(f"s/{'AB'[i // 3]}/{i}.txt", header + "".join(lines[:: -1 if i == 4 else 1]))
    data = load("s")
    assert_allclose(data.rows.load(), spectra)
    assert data.shared_scale and list(data.labels) == list("AAABBB") and data.ids[0] == "A/0.txt"

    run = pcalab.run("s", k=2, evaluate=["variance"])
    expected = pd.read_csv(Path(run.output_dir, "scores.csv"))[["PC1", "PC2"]]
    for path, rows in (("s", slice(6)), ("s/B/3.txt", slice(3, 4))):
        cli("transform", run.run_id, path, "-o", f"{rows.stop}.csv")
        assert_allclose(pd.read_csv(f"{rows.stop}.csv")[["PC1", "PC2"]], expected[rows], atol=1e-6)

    write("s/B/9.txt", "".join(f"{401 + j}\t{j % 3}.5\n" for j in range(20)))
    with pytest.raises(UserError, match=r"axis of B/9.txt"):
        load("s")
