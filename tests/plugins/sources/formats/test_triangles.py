"""The reader takes correlation matrices as papers print them and as SPSS saves them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from helpers import ids_in, load
from pcalab import UserError

R = np.array(
    [[1, 0.45, -0.3, 0.1], [0.45, 1, 0.2, 0.25], [-0.3, 0.2, 1, 0.15], [0.1, 0.25, 0.15, 1]]
)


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
    Path("r.txt").write_text(text, "utf-8")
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
    Path("r.txt").write_text(text, "utf-8")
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
    Path("r.csv").write_text(text, "utf-8")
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
        assert data.rowless
        assert len(data) == 80
        assert "sources.spss_matrix" in ids_in(data.conventions.decisions)
        assert_allclose(np.cov(data.rows.load().T), R)
        rows = load(file, matrix="covariance").rows.load()
        assert_allclose(np.cov(rows.T), R * np.outer(spread, spread))
    assert len(load("r.sav", guess=False)) == 7
