import ast
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest

from helpers import ROOT
from pcalab.api import Solution, build
from pcalab.registry.host import installed
from pcalab.testing import check_plugin


@pytest.mark.parametrize("name", [n for n in installed().entries if n not in ("olivetti", "dask")])
def test_every_built_in_keeps_its_contract(name, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n3,5\n4,4\n")
    check_plugin(build(name, **({"path": str(tmp_path / "t.csv")} if name == "file" else {})))


def test_the_checks_catch_a_solver_that_forgets_to_centre():
    @dataclass(frozen=True)
    class Uncentred:
        name = "uncentred"

        def solve(self, matrix, rank):
            rows = matrix.dense() + matrix.mean
            return Solution(*np.linalg.eigh(rows.T @ rows / matrix.divisor))

    with pytest.raises(AssertionError):
        check_plugin(Uncentred())


def test_the_checks_catch_an_output_that_writes_nothing():
    @dataclass(frozen=True)
    class Idle:
        name = "idle"

        def write(self, result, folder):
            pass

    with pytest.raises(AssertionError, match="into the given folder"):
        check_plugin(Idle())


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield path, node.module


def test_built_ins_use_only_the_public_api():
    used = {name for _, name in imports("plugins") if name.startswith("pcalab")}
    submodules = {f"pcalab.api.{name}" for name in ("commands", "export", "outputs", "tracking")}
    assert used == {"pcalab.api", *submodules}


@pytest.mark.parametrize(
    ("library", "homes"),
    [("pcalab_plugins", set()), ("hydra", {"config"}), ("mlflow", {"tracking"})],
)
def test_each_library_has_one_home(library, homes):
    found = {path.parent.name for path, name in imports("pcalab") if name.split(".")[0] == library}
    assert found == homes


@pytest.mark.system
def test_help_imports_nothing_heavy():
    code = (
        "import sys; from pcalab.cli import main; main(['--help']);"
        "assert not {'numpy', 'hydra', 'mlflow', 'rich'} & set(sys.modules)"
    )
    assert "sweep" in subprocess.check_output([sys.executable, "-c", code], text=True)
