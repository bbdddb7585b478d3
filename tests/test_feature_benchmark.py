"""benchmarks/features.py has a job for every plugin. No test here asserts a time."""

import os
import subprocess
import sys

import pytest

from helpers import ROOT
from pcalab.registry.host import installed

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(not hasattr(os, "fork"), reason="the benchmark needs fork"),
]
PLUGIN = '''
from dataclasses import dataclass

from pcalab.api import Rule, hookimpl


@dataclass(frozen=True)
class Three(Rule):
    """Keep three components."""

    name = "three"

    def choose(self, spectrum):
        return 3


@hookimpl
def pcalab_rules():
    return [Three]
'''


def benchmark(*words):
    command = [sys.executable, ROOT / "benchmarks" / "features.py", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


def test_every_plugin_is_listed():
    features = {line.split(",")[0] for line in benchmark("--list")}
    for kind in ("method", "rule", "preprocessor", "evaluator", "format", "solver"):
        assert {f"{kind} {name}" for name in installed().names(kind)} <= features


def test_a_new_plugin_is_timed_and_the_worst_ratio_comes_first(tmp_path, monkeypatch):
    (tmp_path / "three.py").write_text(PLUGIN)
    (about := tmp_path / "three-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: three\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[pcalab]\nthree = three\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    table = benchmark("rule", "small", "--limit=0.5")
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table[2:]]
    assert "rule three" in [row[0] for row in rows]
    ratios = [float(row[7].split()[-1]) for row in rows]
    assert ratios == sorted(ratios, reverse=True)
