import resource
import shutil
import signal
import socket
import time
from importlib.metadata import version
from pathlib import Path

import pytest

from helpers import all_runs, free_port, start, wait_for
from pcalab.tracking.store import open_store

QUICK = "data=iris", "evaluate=[]", "outputs=[]"


def statuses(client):
    return [run.info.status for run in all_runs(client)]


def test_a_failed_job_is_a_failed_run_and_the_others_finish(cli, client, folder, fault):
    (folder / "fail").touch()
    results = cli("run", "-m", *fault, "outputs=[]", "k=1,2,3,9", "--json", status=1).json
    assert ["error" in result for result in results] == [False, True, False, True]
    assert statuses(client) == ["FINISHED", "FAILED", "FINISHED", "FAILED"]
    assert all_runs(client)[1].data.tags["error"] == "RuntimeError: planted"
    assert "planted" in cli("compare").out

    (folder / "fail").unlink()
    again = cli("run", "-m", *fault, "outputs=[]", "k=1,2,3", "--resume", "--json").json
    assert [result.get("resumed", False) for result in again] == [True, False, True]
    assert [row["run_id"] for row in cli("compare", "--json").json] == [
        again[i]["run_id"] for i in (0, 2, 1)
    ]


def test_a_job_whose_data_cannot_be_read_is_a_failed_run(cli, client):
    cli("run", "-m", *QUICK, "data.drop=nope,class", status=1)
    assert statuses(client) == ["FAILED", "FINISHED"]


@pytest.mark.system
@pytest.mark.parametrize(
    ("kill", "code", "left"),
    [
        (signal.SIGINT, 130, "KILLED"),
        (signal.SIGTERM, 143, "KILLED"),
        (signal.SIGKILL, -9, "RUNNING"),
    ],
)
def test_a_killed_sweep_resumes(cli, client, folder, fault, kill, code, left):
    (folder / "stall").touch()
    sweep = ["run", "-m", *fault, "k=1,2,3"]
    process = start(*sweep, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for((folder / "stalled").exists)
    process.send_signal(kill)
    assert "Traceback" not in process.communicate()[1] and process.returncode == code
    assert statuses(client) == ["FINISHED", left]
    (folder / "stall").unlink()
    cli(*sweep, "--resume")
    assert statuses(client) == ["FINISHED", "KILLED", "FINISHED", "FINISHED"]


def test_resume_runs_again_when_the_file_has_changed(cli, folder):
    words = ["run", "-m", "t.csv", "k=1,2", "evaluate=[]", "outputs=[]", "--resume", "--json"]
    for last in (7, 8):
        (folder / "t.csv").write_text(f"a,b\n2,2\n3,5\n4,{last}\n")
        assert not any("resumed" in result for result in cli(*words).json)


@pytest.mark.system
def test_a_kill_while_the_store_is_created_leaves_it_usable(tmp_path):
    process = start("run", *QUICK, cwd=tmp_path)
    wait_for(
        lambda: any(path.stat().st_size > 50_000 for path in tmp_path.glob("mlflow.db*[0-9a-f]"))
    )
    process.kill()
    process.communicate()
    assert all_runs(open_store(f"sqlite:///{tmp_path}/mlflow.db").client) == []


@pytest.mark.system
def test_eight_processes_in_an_empty_folder(tmp_path):
    processes = [start("run", "data=pilots", "evaluate=[]", cwd=tmp_path) for _ in range(8)]
    messages = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, messages
    assert len(list(tmp_path.glob("outputs/*/*/result.json"))) == 8
    assert statuses(open_store(f"sqlite:///{tmp_path}/mlflow.db").client) == ["FINISHED"] * 8


@pytest.mark.system
@pytest.mark.parametrize("listening", [False, True])
def test_a_server_that_is_down_is_reported_before_computing(cli, folder, listening):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port, began = silent.getsockname()[1] if listening else free_port(), time.monotonic()
        said = cli(
            "run", "nowhere.csv", f"tracking.uri=http://me:hunter2@127.0.0.1:{port}", status=1
        )
    assert "does not answer" in said.err and "hunter2" not in said.err
    assert time.monotonic() - began < 10


@pytest.mark.system
def test_a_full_disk_says_what_is_safe(folder, client):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 * 10**6, 3 * 10**6))

    words = ["data=synthetic", "data.n_samples=9000", "k=40", "evaluate=[]", "hydra.run.dir=out"]
    process = start("run", *words, preexec_fn=limit)
    message = process.communicate()[1]
    assert process.returncode == 1 and "Traceback" not in message
    safe = sorted(path.name for path in (folder / "out").iterdir())
    assert "model.npz" in safe and "scores.csv" not in safe and ", ".join(safe) in message
    assert statuses(client) == ["FAILED"]


def test_a_deleted_experiment_says_how_to_mend_it(cli, client):
    cli("run", *QUICK)
    client.delete_experiment(client.get_experiment_by_name("iris").experiment_id)
    assert "mlflow experiments restore" in cli("run", *QUICK, status=2).err
    cli("run", *QUICK, "tracking.experiment=fresh")


def test_a_moved_folder_keeps_working(cli, folder, tmp_path_factory, monkeypatch):
    (first,) = cli("run", *QUICK, "--json").json
    mark = "" if version("sqlalchemy").startswith("2.0.") else "?"  # which that cannot address
    moved = tmp_path_factory.mktemp("moved") / f"a{mark}b 100% 新"
    shutil.move(folder, moved)
    monkeypatch.chdir(moved)
    (second,) = cli("run", *QUICK, "--json").json
    assert len(cli("compare", first["run_id"], second["run_id"], "--json").json) == 2
    assert not Path(folder).exists()


def test_too_many_jobs_are_refused_with_their_count(cli):
    huge = ["run", "-m", "k=range(1,1000001)", "seed=range(1000)"]
    assert "1,000,000,000 jobs" in cli(*huge, status=2).err
    assert "sweep.max_jobs=2" in cli("run", "-m", *QUICK, "k=1,2", "sweep.max_jobs=1", status=2).err
    cli("run", "-m", *QUICK, "k=1,2", "sweep.max_jobs=2")


def test_a_resumed_run_stays_in_its_first_sweep_too(cli):
    tag = cli("run", "-m", *QUICK, "k=1,2").out.split("Sweep:")[1].split()[0]
    cli("run", "-m", *QUICK, "k=1,2,3", "--resume")
    assert [len(cli("compare", *name, "--json").json) for name in ([tag], [tag[-6:]], [])] == [
        2,
        2,
        3,
    ]
    assert "resumed" not in cli("run", *QUICK, "k=2", "--resume", "--json").json[0]


@pytest.mark.system
def test_a_reader_that_leaves_early_loses_no_run(client):
    process = start("run", *QUICK, "hydra.run.dir=out")
    process.stdout.close()
    assert process.wait() == 0 and statuses(client) == ["FINISHED"]
    assert Path("out/scores.csv").exists()
