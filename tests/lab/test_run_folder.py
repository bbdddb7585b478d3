"""No result is lost or mistaken for another: overlapping runs, kills, printing and edited code."""

import io
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

from helpers import all_runs, read_json, start, wait_for
from pcalab.base.errors import collect_warnings, warn
from pcalab.cli import main
from pcalab.lab.run.folder_lock import alone_in
from pcalab.registry.host import Host
from pcalab.tracking.background import BackgroundStore, helper_process
from pcalab.tracking.store import Store

QUICK = "data=iris", "evaluate=[]", "outputs=[]"
PLUGIN = """
from dataclasses import dataclass
from pcalab.api import Evaluation, hookimpl

@dataclass(frozen=True)
class Mine:
    name = "mine"

    def evaluate(self, context):
        print("R² 类别", flush=True)
        return Evaluation({"answer": 1})

@hookimpl
def pcalab_evaluators():
    return [Mine]
"""


@pytest.fixture
def mine(folder):
    (folder / "mine.py").write_text(PLUGIN, "utf-8")
    return ["run", "--plugin", "mine.py", "data=iris", "evaluate=[mine]", "outputs=[]"]


def statuses(client):
    return [run.info.status for run in all_runs(client)]


@pytest.mark.system
@pytest.mark.parametrize(
    "words",
    [["hydra.run.dir=out"], ["-m", "hydra.sweep.dir=out"], ["hydra.run.dir=out", "--resume"]],
)
def test_a_command_waits_for_the_folder_until_its_holder_is_killed(cli, folder, monkeypatch, words):
    if "--resume" in words:
        (first,) = cli("run", *QUICK, "--json").json
        Path(first["output_dir"], "model.npz").unlink()
    hold = (
        "import pathlib; from pcalab.lab.run.folder_lock import alone_in\n"
        "with alone_in(pathlib.Path('out')): print(flush=True); input()"
    )
    command = [sys.executable, "-c", hold]
    holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    holder.stdout.readline()
    monkeypatch.setattr(sys, "stderr", said := io.StringIO())
    meanwhile = []

    def kill():
        try:
            wait_for(lambda: "Waiting for another" in said.getvalue(), 30)
            meanwhile.append(list((folder / "out").iterdir()))
        finally:
            holder.kill()

    threading.Thread(target=kill).start()
    assert main(["run", *QUICK, *words]) == 0
    holder.communicate()
    assert meanwhile == [[]]
    assert list(folder.glob("out/**/model.npz")) and not list(folder.glob("out/**/.*"))


@pytest.mark.system
def test_the_folder_is_held_until_the_store_has_the_files(cli, folder, monkeypatch):
    finish, entered, blocked = Store.finish, threading.Event(), []

    def intrude():
        with alone_in(folder / "out"):
            entered.set()

    def finish_later(*arguments):
        threading.Thread(target=intrude).start()
        blocked.append(not entered.wait(0.2))
        finish(*arguments)

    monkeypatch.setattr(Store, "finish", finish_later)
    cli("run", *QUICK, "hydra.run.dir=out")
    assert blocked == [True] and entered.wait(10)


def test_a_sweep_s_only_job_may_have_its_folder(cli, folder):
    cli("run", "-m", *QUICK, "hydra.sweep.dir=out", "hydra.sweep.subdir=.")
    assert (folder / "out/model.npz").exists()


@pytest.mark.system
def test_a_killed_logging_process_costs_no_files_and_no_other_job(client, folder, fault):
    (folder / "stall").touch()
    process = start("run", "-m", *fault, "k=1,2,3", "hydra.sweep.dir=out")
    wait_for((folder / "stalled").exists)
    for child in psutil.Process(process.pid).children():
        child.kill()
    (folder / "stall").unlink()
    said = process.communicate()[1]
    assert process.returncode == 1 and "Traceback" not in said
    assert "was killed" in said and "safe on disk" in said
    assert read_json("out/1/result.json")["k"] == 2 and Path("out/1/model.npz").exists()
    assert statuses(client) == ["FINISHED", "FAILED", "FINISHED"]


def warning_store(store):
    warn("It was migrated.")
    return os.getpid()


@pytest.mark.system
def test_the_store_s_warnings_reach_the_command(folder):
    with helper_process(), collect_warnings() as warnings:
        assert BackgroundStore(f"sqlite:///{folder}/mlflow.db").now(warning_store) != os.getpid()
    assert warnings == ["It was migrated."]


@pytest.mark.parametrize("encoding", ["gbk", "cp1252", "ascii"])
def test_a_narrow_code_page_costs_nothing(folder, client, mine, monkeypatch, encoding):
    def printed(*words):
        for name in ("stdout", "stderr"):
            monkeypatch.setattr(sys, name, io.TextIOWrapper(io.BytesIO(), encoding))
        assert main(words) == 0
        return sys.stdout.buffer.getvalue().decode(encoding)

    (folder / "t.csv").write_text("m²,类别,😀\n1,2,4\n3,1,1\n4,7,2\n", "utf-8")
    words = [*mine[:3], "t.csv", *mine[4:]]
    assert ("m²" if encoding == "cp1252" else "m2") in printed(*words)
    assert json.loads(printed(*words, "--json"))["features"] == ["m²", "类别", "😀"]
    assert statuses(client) == ["FINISHED"] * 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(("name", "status"), [("stdout", 1), ("stderr", 0)])
def test_a_full_stream_costs_nothing(client, mine, monkeypatch, name, status):
    with Path("/dev/full").open("w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, name, full)
        assert main([*mine, "hydra.run.dir=out"]) == status
    assert statuses(client) == ["FINISHED"] and Path("out/scores.csv").exists()


@pytest.mark.system
def test_closed_streams_cost_nothing(client, mine):
    process = start(*mine, preexec_fn=lambda: os.closerange(1, 3))
    process.communicate()
    assert process.returncode == 0 and statuses(client) == ["FINISHED"]


def test_an_edited_plugin_makes_new_jobs_of_those_that_use_it(cli, folder, mine):
    words = [*mine[:4], "-m", "evaluate=mine,none", "outputs=[]", "--resume", "--json"]
    cli(*words)
    assert [job.get("resumed") for job in cli(*words).json] == [True, True]
    (folder / "mine.py").write_text(PLUGIN.replace(": 1}", ": 2}"), "utf-8")
    edited, other = cli(*words).json
    assert edited["metrics"]["answer"] == 2 and "resumed" not in edited and other["resumed"]


def test_a_package_counts_with_its_version_and_all_its_source(tmp_path, monkeypatch):
    (about := tmp_path / "lab_kit-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: lab-kit\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[pcalab]\nkit = lab_kit\n")
    (tmp_path / "lab_kit.py").write_text(PLUGIN + "import lab_constants\n", "utf-8")
    (tmp_path / "lab_constants.py").write_text("A = 1")
    monkeypatch.syspath_prepend(tmp_path)

    def code():
        return {name: origin.code for name, origin in Host().origins.items()}

    first = code()
    assert first == code() and list(first) == ["mine"]
    (tmp_path / "lab_constants.py").write_text("A = 2")
    edited = code()
    (about / "METADATA").write_text("Name: lab-kit\nVersion: 2\n")
    assert first != edited != code()


def test_an_edited_model_makes_a_new_job(cli, folder, monkeypatch):
    model = "from sklearn.naive_bayes import GaussianNB\nclass Own(GaussianNB): pass\n"
    (folder / "own_model.py").write_text(model)
    monkeypatch.syspath_prepend(folder)
    words = ["run", "data=iris", "evaluate=[classifier]", "classifier.model=own_model.Own"]
    words += ["cv.folds=2", "outputs=[]"]
    cli(*words)
    words += ["--resume", "--json"]
    assert cli(*words).json[0]["resumed"]
    (folder / "own_model.py").write_text(model + "A = 1\n")
    assert "resumed" not in cli(*words).json[0]
