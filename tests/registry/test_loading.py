import os
import re
import shlex
import subprocess
import sys

import pytest

from helpers import ROOT, start

EVALUATOR = """
from dataclasses import dataclass
from pcalab.api import Evaluation, hookimpl

@dataclass(frozen=True)
class Mine:
    name = "{name}"
    factor: int = 1

    def evaluate(self, context):
        print("chatter")
        return Evaluation({{"mine (k×)": self.factor * context.model.k}})

@hookimpl
def {hook}():
    return [Mine]
"""


def plugin(name="mine", hook="pcalab_evaluators"):
    return EVALUATOR.format(name=name, hook=hook)


def test_a_plugin_file_s_options_can_be_swept(cli, folder):
    (folder / "mine.py").write_text(plugin(), "utf-8")
    words = ["data=iris", "k=2", "--plugin", "mine.py", "evaluate=[mine]", "mine.factor=1,5"]
    assert [r["metrics"]["mine (k×)"] for r in cli("run", "-m", *words, "--json").json] == [2, 10]
    assert re.search(
        r"mine .*\[mine.py\]\n +mine.factor=1", cli("plugins", "--plugin", "mine.py").out
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "no_such_module"),
        ("def (", "SyntaxError"),
        ("", "offers no plugin"),
        (plugin().replace("[Mine]", "[Mine, Mine]"), "duplicate"),
        (plugin("seed"), "word of the config"),
        (plugin(hook="pcalab_evaluator"), "unknown hook"),
        (plugin(hook="pcalab_solvers"), "needs the method solve"),
        (plugin().replace("int = 1", "int"), "default"),
    ],
)
def test_a_broken_plugin_file_is_named(cli, folder, source, cause):
    (folder / "bad.py").write_text(source, "utf-8")
    message = cli("run", "--plugin", "bad.py", status=2).err
    assert "bad.py" in message and cause in message


@pytest.mark.system
def test_broken_packages_do_not_take_the_others_down(folder):
    packages = {"aaa_broken": "1 / 0", "good": plugin(), "zzz_twin": plugin()}
    for name, source in packages.items():
        (folder / f"{name}.py").write_text(source, "utf-8")
        (info := folder / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[pcalab]\n{name} = {name}\n")
    process = start("run", "data=iris", "solver=svd", "evaluate=[mine]")
    _, err = process.communicate()
    assert process.returncode == 0, err
    assert re.search("aaa_broken.*ZeroDivisionError", err) and re.search("zzz_twin.*duplicate", err)


@pytest.mark.system
def test_the_tutorial_s_package_installs_and_runs_in_a_sweep(folder):
    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8")
    (package := folder / "pcalab-nystrom").mkdir()
    for name, content in re.findall(r"`pcalab-nystrom/(\S+)`:\n\n```\w+\n(.*?)```", tutorial, re.S):
        (package / name).write_text(content, "utf-8")
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", "site", package], check=True, capture_output=True)
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    command = re.findall(r"^pcalab (run -m .*nystrom.*)$", tutorial, re.M)[-1]
    process = start(*shlex.split(command), env=environment)
    _, err = process.communicate()
    assert process.returncode == 0 and err.count("solver=nystrom") == 2, err
    check = [sys.executable, "-c", "import test_nystrom; test_nystrom.test_contract()"]
    subprocess.run(check, cwd=package, check=True)


def test_the_tutorial_s_benchmark_draws_its_solver_s_convergence(cli, folder, client):
    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8")
    (folder / "own.py").write_text(re.search(r"```python\n(.*?)```", tutorial, re.S)[1], "utf-8")
    words = shlex.split(re.findall(r"^pcalab (.*)$", tutorial, re.M)[-1])
    fewer = {"data": "data=breast_cancer", "solver": "solver=svd,nystrom", "seed": "seed=0"}
    words = [fewer.get(word.partition("=")[0], word) for word in words]
    _, own = cli(*words, "--plugin", "own.py", "--json").json
    steps = client.get_metric_history(own["run_id"], "solver/convergence_passes")
    assert [step.value for step in steps] == list(range(2, 10))
    assert "Convergence by passes" in next(folder.rglob("report.html")).read_text("utf-8")


def test_a_step_that_writes_to_its_input_fails_and_harms_no_other_job(cli, folder):
    (folder / "bad.py").write_text(
        "from dataclasses import dataclass\nfrom pcalab.api import hookimpl\n"
        "@dataclass(frozen=True)\nclass Bad:\n    name = 'bad'\n"
        "    def fit(self, rows, ddof): pass\n"
        "    def apply(self, block, state):\n        block *= 2\n        return block\n"
        "@hookimpl\ndef pcalab_preprocessors():\n    return [Bad]\n"
    )
    words = ["data=iris", "preprocess=bad,none", "evaluate=[]", "--plugin", "bad.py", "--json"]
    bad, good = cli("run", "-m", *words, status=1).json
    assert "read-only" in bad["error"] and good["explained_variance"][0] == pytest.approx(
        4.228, 1e-3
    )


def test_the_manual_s_evaluator_shows_in_a_sweep_s_table(cli, folder):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/plugins.md").read_text("utf-8"), re.S)[1]
    (folder / "tails.py").write_text(code)
    out = cli("run", "-m", "data=iris", "k=1,2", "evaluate=[tails]", "--plugin", "tails.py").out
    assert "tails/largest" in out
