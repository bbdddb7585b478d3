"""Outputs add files to a run, and `pcalab_run_finished` hears of the run afterwards."""

from pathlib import Path

import pytest

import pcalab
from helpers import read_json

ALWAYS = {"config.yaml", "result.json", "model.npz", "scores.csv", "components.csv"}
QUICK = ["data=iris", "k=2", "evaluate=[]"]
PLUGIN = """
from dataclasses import dataclass
from pathlib import Path
from pcalab.api import hookimpl

@dataclass(frozen=True)
class Note:
    name = "note"
    file: str = "note.txt"

    def write(self, result, folder):
        (folder / self.file).parent.mkdir(exist_ok=True)
        (folder / self.file).write_text(f"{result.run_id} {result.scores.shape}")
        assert Path(result.output_dir, "model.npz").exists()
        assert self.file != "fail.txt", "planted"

    def write_sweep(self, results, folder):
        (folder / "all.csv").write_text(str([result.k for result in results]))
        assert self.file != "fail_sweep.txt", "planted"

@hookimpl
def pcalab_outputs():
    return [Note]
"""
LISTENER = """
import pcalab
from pcalab.api import hookimpl

@hookimpl
def pcalab_run_finished(result):
    stored = pcalab.load(result.run_id)  # which fails unless the run is finished
    with open("heard", "a") as file:
        print(result.run_id, stored.model.k, file=file)
"""


@pytest.fixture
def words(folder):
    (folder / "note.py").write_text(PLUGIN)
    return ["run", *QUICK, "--plugin", "note.py", "outputs=[]", "also=[note]", "hydra.run.dir=out"]


def names_in(folder):
    return {path.name for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    ("key", "more"),
    [
        ("outputs=[]", set()),
        ("outputs=[thumbnail]", {"summary.svg"}),
        ("outputs=[workbook]", {"tables.xlsx"}),
        ("also=[]", {"report.html", "summary.svg"}),
        ("also=[workbook]", {"report.html", "summary.svg", "tables.xlsx"}),
    ],
)
def test_the_keys_choose_the_files(cli, key, more):
    printed = cli("run", *QUICK, key, "hydra.run.dir=out").out
    assert names_in("out") == ALWAYS | more
    assert set(read_json("out/result.json")["files"]) == ALWAYS | more
    assert ("report.html" in printed) == ("report.html" in more)


def test_an_output_s_files_are_logged_and_later_replaced(cli, words, client):
    (run,) = cli(*words, "note.file=inner/deep.csv", "--json").json
    assert Path("out/inner/deep.csv").read_text() == f"{run['run_id']} (150, 2)"
    assert [x.path for x in client.list_artifacts(run["run_id"], "inner")] == ["inner/deep.csv"]
    assert pcalab.load("out").tables == {}
    cli(*words)
    assert names_in("out") == ALWAYS | {"plugin-note.py", "note.txt"}


def test_resuming_restores_an_output_s_subfolder(cli, words):
    words += ["note.file=inner/deep.csv", "--resume", "--json"]
    cli(*words)
    Path("out/inner/deep.csv").unlink()
    assert cli(*words).json[0]["resumed"]
    assert Path("out/inner/deep.csv").exists()


def test_an_output_replaces_no_other_file(cli, words):
    assert "The output note writes Model.npz" in cli(*words, "note.file=Model.npz", status=2).err
    assert pcalab.load("out").model.k == 2
    Path("out/note.txt").write_text("mine")
    assert "would replace" in cli(*words, status=2).err
    assert Path("out/note.txt").read_text() == "mine"


def test_a_failed_output_is_named_and_the_other_files_are_kept(cli, words):
    error = cli(*words, "outputs=[note,thumbnail]", "note.file=fail.txt", status=1).err
    assert "The output note failed. AssertionError: planted" in error
    assert "note.py)" in error
    assert "Traceback" not in error
    assert names_in("out") == ALWAYS | {"plugin-note.py", "summary.svg"}
    assert "scores" in pcalab.load("out").figures


def test_an_output_writes_for_each_job_and_for_the_sweep(cli, words):
    cli(*words, "-m", "k=1,3", "hydra.sweep.dir=all")
    assert Path("all/all.csv").read_text() == "[1, 3]"
    assert Path("all/1/note.txt").read_text().endswith("(150, 3)")
    assert not Path("all/report.html").exists()


def test_a_sweep_replaces_only_an_earlier_sweep_s_files(cli, words):
    words += ["-m", "k=1,3", "hydra.sweep.dir=all"]
    cli(*words, "outputs=[report]")
    cli(*words, "k=1,2")
    assert Path("all/all.csv").read_text() == "[1, 2]"
    assert not Path("all/report.html").exists()
    Path("all/report.html").write_text("mine")
    done = cli(*words, "outputs=[report]")
    assert Path("all/report.html").read_text() == "mine"
    (renamed,) = Path("all").glob("report-*.html")
    assert renamed.name in done.out
    assert renamed.name in done.err


def test_a_sweep_keeps_an_earlier_sweep_s_file_that_it_reads(cli, words):
    words += ["-m", "k=1,2", "hydra.sweep.dir=all"]
    cli(*words)
    Path("all/all.csv").write_text(table := "a,b\n1,2\n3,5\n4,4\n")
    cli(*[word for word in words if word != "data=iris"], "all/all.csv")
    assert Path("all/all.csv").read_text() == table


def test_a_failed_output_costs_a_sweep_neither_its_table_nor_its_report(cli, words):
    keys = ["-m", "k=1,3", "hydra.sweep.dir=all", "outputs=[note,report]"]
    done = cli(*words, *keys, "note.file=fail_sweep.txt", status=1)
    assert "The output note failed" in done.err
    assert "Sweep:" in done.out
    assert Path("all/report.html").exists()
    assert not Path("all/all.csv").exists()


def test_a_later_report_belongs_to_the_run(cli):
    cli("run", *QUICK, "outputs=[]", "hydra.run.dir=out")
    cli("report", "out")
    assert names_in("out") == ALWAYS | {"report.html"}
    cli("run", *QUICK, "outputs=[]", "hydra.run.dir=out")
    assert names_in("out") == ALWAYS


def test_analyze_refuses_an_output():
    with pytest.raises(pcalab.UserError, match="workbook needs pcalab.run"):
        pcalab.analyze("iris", also=["workbook"])


def test_the_hook_hears_once_of_each_run_that_finished(cli, folder):
    (folder / "listener.py").write_text(LISTENER)
    words = ["run", "-m", *QUICK, "k=1,9,3", "outputs=[]", "--plugin", "listener.py", "--json"]
    first, failed, last = cli(*words, status=1).json
    assert "error" in failed
    cli(*words, "--resume", status=1)
    assert Path("heard").read_text() == f"{first['run_id']} 1\n{last['run_id']} 3\n"


def test_a_hook_that_raises_costs_only_a_warning(cli, folder, client):
    (folder / "listener.py").write_text(LISTENER)
    (folder / "faulty.py").write_text(LISTENER.replace("stored = ", "stored = 1 / 0 + "))
    files = ["--plugin", "listener.py", "--plugin", "faulty.py"]
    done = cli("run", *QUICK, "outputs=[]", *files, "--json")
    assert "Warning: Plugin file faulty.py failed in its hook pcalab_run_finished" in done.err
    assert client.get_run(done.json[0]["run_id"]).info.status == "FINISHED"
    assert Path("heard").read_text().count("\n") == 1
