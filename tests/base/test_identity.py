from dataclasses import dataclass, field

import numpy as np
import pytest

import pcalab
from helpers import normal
from pcalab.base.identity import identity

SHARING = """
from dataclasses import dataclass, field
from pcalab.api import Evaluation, hookimpl

@dataclass(frozen=True)
class First:
    name = "first"
    hidden: int = field(default=1, repr=False, compare=False)

    def evaluate(self, context):
        return Evaluation({self.name: context.shared("stat", lambda: self.hidden)})

@dataclass(frozen=True)
class Second(First):
    name = "second"
    hidden: int = field(default=7, repr=False)

@dataclass(frozen=True)
class Times:
    name = "times"
    by: int = field(default=1, repr=False)

    def fit(self, rows, ddof): return {}
    def apply(self, block, state): return block * self.by

@hookimpl
def pcalab_evaluators(): return [First, Second]

@hookimpl
def pcalab_preprocessors(): return [Times]
"""


def test_values_that_compare_equal_or_print_alike_differ():
    @dataclass
    class Holder:
        value: object = field(repr=False, compare=False)

    long = np.zeros(5000)
    values = [1, 1.0, True, "1", [1], {"a": 1}, long, long + np.eye(1, 5000, 2500)[0]]
    assert len({identity(Holder(value)) for value in values}) == len(values)
    assert identity(Holder(long)) == identity(Holder(long.copy()))


def test_evaluators_and_hidden_options_get_their_own_values(folder):
    (folder / "sharing.py").write_text(SHARING)
    words = ["-m", "data=iris", "--plugin", "sharing.py", "evaluate=[first,second]"]
    results = pcalab.run(*words, "first.hidden=1,2", "preprocess=times", "times.by=1,3")
    assert [(r.metrics["first"], r.metrics["second"]) for r in results[::2]] == [(1, 7), (2, 7)]
    assert results[1].explained_variance[0] == pytest.approx(9 * results[0].explained_variance[0])


def test_a_job_does_not_get_the_sample_of_a_smaller_budget(folder):
    np.save("t.npy", normal(20_000, 20))
    words = ["t.npy", "k=1", "preprocess=robust", "evaluate=[]"]
    alone = pytest.approx(pcalab.run(*words, "memory=4GB").explained_variance, rel=1e-12)
    assert pcalab.run("-m", *words, "memory=1MB")[0].explained_variance != alone
    small, large = pcalab.run("-m", *words, "memory=1MB,4GB", "--resume")
    assert small.resumed
    assert "resumed" not in large
    assert large.explained_variance == alone
    assert pcalab.run("-m", *words, "memory=1MB,4GB")[1].explained_variance == alone


def test_files_with_equal_numbers_keep_their_own_ids_and_columns(folder):
    def write(name, prefix, site):
        rows = (f"{prefix}{i},{site}{i % 2},{a},{b}" for i, (a, b) in enumerate(normal(30, 2)))
        (folder / name).write_text("\n".join(["name,site,a,b", *rows]))

    write("a.csv", "p", "north")
    write("b.csv", "q", "north")
    words = ["-m", "data.path=a.csv,b.csv", "k=1", "evaluate=[outliers]", "outliers.max_rows=20"]
    assert [r.tables["outliers"]["id"][0][0] for r in pcalab.run(*words)] == ["p", "q"]
    write("b.csv", "q", "south")
    assert ["resumed" in result for result in pcalab.run(*words, "--resume")] == [True, False]


def test_the_same_bytes_in_another_type_are_other_data(folder):
    signed = (40 * normal(30, 3)).astype(np.int8)
    np.save("a.npy", signed)
    np.save("b.npy", signed.view(np.uint8))
    _, second = pcalab.run("-m", "data.path=a.npy,b.npy", "k=all", "evaluate=[]")
    total = signed.view(np.uint8).var(axis=0, ddof=1).sum()
    assert sum(second.explained_variance) == pytest.approx(total)
