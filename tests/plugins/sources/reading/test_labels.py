"""A file of labels is joined to the data by name, or else by position."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from helpers import load, normal
from pcalab import UserError

X = normal(8, 3).round(3)
KINDS = list("uuvvwwuv")
NAMES = {
    "words": [f"s{i}" for i in range(8)],
    "digits": ["104", "117", "101", "152", "133", "160", "171", "148"],
    "padded": ["007", "012", "003", "044", "105", "061", "070", "009"],
}


def write(names, their_names=None, order=range(8), column="sample"):
    pd.DataFrame(X, pd.Index(names, name=column), list("abc")).to_csv("t.csv")
    side = pd.DataFrame({column: their_names or names, "kind": KINDS})
    side.iloc[list(order)].to_csv("l.csv", index=False)


@given(st.sampled_from(list(NAMES)), st.permutations(range(8)))
def test_labels_follow_names_in_any_order(kind, order):
    write(NAMES[kind], order=order)
    data = load("t.csv", labels="l.csv")
    assert list(data.labels) == KINDS and list(data.ids) == NAMES[kind]
    assert_array_equal(data.rows.load(), X)


def test_digit_names_in_the_header_of_a_transposed_table():
    write(NAMES["digits"], order=range(7, -1, -1))
    pd.DataFrame(X.T, pd.Index(list("abc"), name="gene"), NAMES["digits"]).to_csv("t.csv")
    assert list(load("t.csv", labels="l.csv", transpose=True).labels) == KINDS


def test_a_spreadsheet_took_the_zeros_off_one_side():
    write(NAMES["padded"], [str(int(name)) for name in NAMES["padded"]], range(7, -1, -1))
    assert list(load("t.csv", labels="l.csv").labels) == KINDS


def test_names_that_never_match_are_shown_from_both_sides():
    write([f"X{i}.B" for i in range(8)], [f"{i}-B" for i in range(8)])
    with pytest.raises(UserError, match=r"0-B.*X0\.B"):
        load("t.csv", labels="l.csv")


def test_a_repeated_name_is_named():
    names = ["s0", "s0", *NAMES["words"][2:]]
    write(names, order=range(7, -1, -1))
    data = load("t.csv", labels="l.csv")
    assert list(data.labels) == KINDS
    assert "sources.repeated_samples" in data.warning_ids
    assert "(s0)" in data.warnings
    write(NAMES["words"], ["s0", "s1", "s1", *NAMES["words"][3:]])
    with pytest.raises(UserError, match="different rows for the sample 's1'"):
        load("t.csv", labels="l.csv")


def test_position_is_never_used_in_silence():
    write(NAMES["words"])
    Path("l.csv").write_text("\n".join(KINDS))
    assert "sources.no_shared_names" in load("t.csv", labels="l.csv").warning_ids
    np.save("t.npy", X)
    assert load("t.npy", labels="l.csv").notes[-1].id == "sources.joined_by_position"


def test_a_long_file_with_each_name_twice():
    names = [f"s{i}" for i in range(50_000)]
    pd.DataFrame(normal(50_000, 2), pd.Index(names, name="id"), ["a", "b"]).to_csv("t.csv")
    Path("l.csv").write_text("id,kind\n" + "".join(f"{x},k{x[-1]}\n" for x in names[::-1] * 2))
    assert list(load("t.csv", labels="l.csv").labels) == [f"k{name[-1]}" for name in names]


def test_one_and_one_point_zero_are_one_class():
    pd.DataFrame(X).add_prefix("v").assign(y=["1", "1.0", "2.0", "2"] * 2).to_csv("t.csv")
    assert list(load("t.csv", label="y").labels) == list("1122") * 2


def test_an_empty_header_cell_is_not_the_name_of_an_unnamed_row():
    write(["", *NAMES["words"][1:]], column="")
    assert list(load("t.csv", labels="l.csv", label="kind").labels) == ["", *KINDS[1:]]
