import numpy as np
import pandas as pd
import pytest

from helpers import normal, planted


@pytest.fixture
def table(folder):
    names = [f"measure_{letter}" for letter in "abcdefghijk"] + ["two\nlines"]
    frame = pd.DataFrame(planted(80, 12, [5, 3], 1), columns=names)
    frame.to_csv("t.csv", index=False)
    return frame


def test_a_clean_table_gets_one_screen_and_no_warning(cli, table):
    done = cli("run", "t.csv", "k=2")
    lines = done.out.splitlines()
    assert done.err == "" and len(lines) <= 24
    assert all(name in lines[0] for name in [*table.columns[:-1], "two lines"])
    eigenvalues = np.linalg.eigvalsh(table.corr())[::-1]
    further = [line.split() for line in lines if line.endswith("not kept")]
    assert [float(cells[1]) for cells in further] == pytest.approx(eigenvalues[2:5], rel=1e-3)
    heaviest = table.columns[np.abs(np.linalg.eigh(table.corr())[1][:, -1]).argmax()]
    assert any(line.strip().startswith("PC1,") and heaviest in line for line in lines)
    assert '"also=[factors]"' in done.out


def test_also_adds_to_the_defaults_and_a_line_is_said_once(cli, table):
    done = cli("run", "t.csv", "k=2", "also=[factors,loadings]", "outputs=[]")
    assert "KMO" in done.out and "Mean squared error" in done.out
    assert done.out.count("PC1, ") == 1 and "also=[factors]" not in done.out


def test_an_evaluator_that_was_asked_for_says_why_it_is_skipped(cli, table):
    for key in ("also", "evaluate"):
        said = cli("run", "t.csv", f"{key}=[classifier]", "outputs=[]").err
        assert "classifier was skipped" in said


def test_a_column_of_classes_is_offered_as_the_label(cli, folder):
    frame = pd.DataFrame(normal(30, 3), columns=list("abc")).assign(site=["north", "south"] * 15)
    frame.to_csv("t.csv", index=False)
    assert "data.label=site" in cli("run", "t.csv", "outputs=[]").out
