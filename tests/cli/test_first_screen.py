import re

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

import pcalab
from helpers import ids_in, normal, planted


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
    assert [float(cells[1]) for cells in further] == pytest.approx(eigenvalues[2:4], rel=1e-3)
    heaviest = table.columns[np.abs(np.linalg.eigh(table.corr())[1][:, -1]).argmax()]
    assert any(line.strip().startswith("PC1 ") and heaviest in line for line in lines)


def test_also_adds_to_the_defaults_and_a_line_is_said_once(cli, table):
    done = cli("run", "t.csv", "k=2", "also=[factors,loadings]", "outputs=[]", "--verbose")
    assert "KMO" in done.out and "mean squared error" in done.out
    assert done.out.count("PC1, ") == 1 and "also=[factors]" not in done.out


def test_an_evaluator_that_was_asked_for_says_why_it_is_skipped(cli, table):
    for key in ("also", "evaluate"):
        said = cli("run", "t.csv", f"{key}=[classifier]", "outputs=[]").err
        assert "classifier was skipped" in said


def test_a_column_of_classes_is_offered_as_the_label(cli, folder):
    frame = pd.DataFrame(normal(30, 3), columns=list("abc")).assign(site=["north", "south"] * 15)
    frame.to_csv("t.csv", index=False)
    assert "data.label=site" in cli("run", "t.csv", "outputs=[]").out


@pytest.fixture
def screen(cli, monkeypatch):
    """Run a command as on a terminal of 100 columns, and return the rows that it fills."""

    monkeypatch.setattr("pcalab.cli.terminal.PIPE_WIDTH", 100)

    def rows(*words):
        done = cli(*words)
        return (done.err + done.out).splitlines()

    return rows


def labels(lines):
    return [line.split()[0] for line in lines if re.match(r"[A-Z][a-z]+  ", line)]


def test_five_evaluators_fit_on_26_lines_with_those_that_were_asked_for_first(screen):
    lines = screen("run", "data=wine", "k=3", "also=[outliers,clusters]")
    assert sum(max(1, -(-len(line) // 100)) for line in lines) <= 26
    evaluators = ["Outliers", "Clusters", "Classifier", "Variance", "Reconstruction"]
    assert labels(lines) == ["Read", "Done", "Component", *evaluators, "Next"]


def test_chinese_fills_its_lines_and_has_no_english_label(screen):
    lines = screen("run", "data=wine", "k=3", "language=zh", "also=[outliers]")
    assert labels(lines) == []
    assert [line for line in lines if re.match("Warning|Report|Run|MLflow \\(", line)] == []
    assert max(cell_len(line) for line in lines if "http" not in line) <= 100
    assert [line for line in lines if line.strip().startswith(("，", "。", "；"))] == []


def test_only_verbose_prints_every_finding(cli):
    words = ["data=wine", "k=3", "also=[loadings,permanova]", "outputs=[]"]
    sections = pcalab.run(*words).record.sections
    brief, verbose = (cli("run", *words, *flags).out for flags in ([], ["--verbose"]))
    for section in sections:
        assert all(line in brief for line in section.headlines)
        assert not any(line in brief for line in section.details)
        assert all(verbose.count(line) == 1 for line in section.findings)


OWN_EVALUATORS = """
from dataclasses import dataclass
from pcalab.api import Evaluation, hookimpl

@dataclass(frozen=True)
class Stated:
    name = "stated"
    def evaluate(self, context):
        return Evaluation(headline="The answer is 7.", findings=["A first detail."])

@dataclass(frozen=True)
class Implied:
    name = "implied"
    def evaluate(self, context):
        return Evaluation(findings=["The answer is 8.", "A second detail."])
    def suggestion(self, context):
        return "Try the evaluator implied."

@hookimpl
def pcalab_evaluators():
    return [Stated, Implied]
"""


def test_outside_evaluators_lead_with_their_headlines_and_may_give_the_next_step(cli, folder):
    (folder / "own.py").write_text(OWN_EVALUATORS)
    run = ["run", "--plugin", "own.py", "data=iris", "outputs=[]"]
    out = cli(*run, "also=[stated,implied]").out
    assert out.index("is 7.") < out.index("is 8.") < out.index("Classifier")
    assert "detail." not in out
    assert "Try the evaluator implied." in cli(*run).out


RATINGS = np.clip(np.round(3 + np.repeat(normal(80, 2), 3, axis=1) + normal(80, 6, 1)), 1, 5)
DATES = pd.date_range("2020-01-01", periods=80, name="date")


@pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
@pytest.mark.parametrize(
    ("frame", "step"),
    [
        (pd.DataFrame(RATINGS), "factors.suggest_workbook"),
        (pd.DataFrame(planted(80, 6, [5, 3], 1), DATES), "outliers.suggest_chart"),
        (pd.DataFrame(planted(80, 6, [5, 3], 1)), "loadings.suggestion"),
        (pd.DataFrame(normal(80, 30)), "choose_k.suggestion"),
    ],
    ids=["questionnaire", "sensors", "measurements", "many components"],
)
def test_the_one_next_step_suits_the_data(frame, step):
    assert ids_in(pcalab.analyze(frame.add_prefix("v")).record.next_steps) == [step]
