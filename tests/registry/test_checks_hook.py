"""An outside check runs for every source, and an outside format gives the built-in table type."""

from pathlib import Path

import pytest

import pcalab

PLUGIN = """
from dataclasses import dataclass
import numpy as np
from pcalab.api import Column, Dataset, Decision, TypedTable, hookimpl, to_arrow

NAMES = ["a", "b", "c", "secret", "year"]
VALUES = np.c_[np.random.default_rng(0).normal(size=(20, 4)), [2020, 2021] * 10]

@dataclass(frozen=True)
class Secrets:
    name = "secrets"

    def check(self, table):
        if "secret" in table.names:
            yield Decision("Left out secret", "It is secret.", {"drop": ["secret"]})

@dataclass(frozen=True)
class Mine:
    name = "mine"
    keep: float = 0.5

    def load(self):
        return Dataset("mine", VALUES, NAMES)

@dataclass(frozen=True)
class Typed:
    name = "typed"
    suffixes = (".typed",)

    def read(self, path, options):
        def read(numbers, text, step):
            yield VALUES[:, numbers], [to_arrow([f"{x:g}" for x in VALUES[:, i]]) for i in text]

        columns = [Column("a", "category"), *map(Column, NAMES[1:])]
        return TypedTable(columns, len(VALUES), read, split=lambda: [read])

@hookimpl
def pcalab_checks():
    return [Secrets]

@hookimpl
def pcalab_sources():
    return [Mine]

@hookimpl
def pcalab_formats():
    return [Typed]
"""


@pytest.fixture(autouse=True)
def plugin(folder):
    Path("own.py").write_text(PLUGIN)


def test_every_check_runs_for_an_outside_source(cli):
    (checked,) = cli("run", "data=mine", "--plugin", "own.py", "--json").json
    (plain,) = cli("run", "data=mine", "data.guess=false", "--plugin", "own.py", "--json").json
    assert (checked["n_features"], plain["n_features"]) == (3, 5)


def test_an_outside_format_declares_the_kinds_of_its_columns():
    Path("t.typed").write_text("anything")
    inspection = pcalab.inspect("t.typed", plugins=["own.py"])
    assert [x.name for x in inspection.columns if x.role == "feature"] == ["b", "c"]
    assert inspection.decisions[-1].evidence == "It is secret."
