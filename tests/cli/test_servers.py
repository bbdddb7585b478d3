"""A real MLflow server, and the MLflow UI in a real browser."""

import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from helpers import answers, free_port, start, wait_for
from pcalab.tracking.store import open_store


@pytest.fixture
def server(folder):
    port, command = free_port(), [sys.executable, "-m", "mlflow", "server", "--workers", "1"]
    process = psutil.Popen(
        [
            *command,
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
            "--backend-store-uri",
            "sqlite:///mlflow.db",
        ],
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )

    def kill():
        if process.poll() is None:
            for member in [*process.children(recursive=True), process]:
                member.kill()
            process.wait()

    try:
        wait_for(lambda: answers(port))
        yield f"http://me:hunter2@127.0.0.1:{port}", kill
    finally:
        kill()


def test_a_server_takes_runs_and_artifacts_and_may_die(cli, folder, fault, server):
    uri, kill = server
    said = cli(
        "run",
        "-m",
        *fault,
        "k=1,3",
        f"tracking.uri={uri}",
        "hydra/launcher=joblib",
        "hydra.launcher.n_jobs=1",
    )
    (result,) = cli("run", *fault, f"tracking.uri={uri}", "--json").json
    assert b"PC1" in open_store(uri).fetch(result["run_id"], "scores.csv")
    rerun = cli("rerun", result["run_id"], f"tracking.uri={uri}", "--plugin", "fault.py")
    shown = cli("run", f"tracking.uri={uri}", "--cfg", "all", "--resolve")
    assert uri.replace("me:hunter2@", "") + "/#/compare-runs" in said.out
    assert all("hunter2" not in x.out + x.err for x in (said, rerun, shown))

    model = "classifier.model=sklearn.naive_bayes.GaussianNB"
    (own,) = cli("run", "data=iris", model, f"tracking.uri={uri}", "--json").json
    assert f"add {model}" in cli("rerun", own["run_id"], f"tracking.uri={uri}", status=2).err
    cli("rerun", own["run_id"], f"tracking.uri={uri}", model)

    (folder / "stall").touch()
    process = start("run", *fault, "k=2", f"tracking.uri={uri}", "hydra.run.dir=out")
    wait_for((folder / "stalled").exists)
    kill()
    (folder / "stall").unlink()
    message = process.communicate()[1]
    assert process.returncode == 1 and "Traceback" not in message and "hunter2" not in message
    assert re.search("safe on disk in .*out: .*model.npz.*result.json", message)
    assert not any(b"hunter2" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_the_printed_links_show_the_runs_and_their_metrics(cli, client, browser):
    results = cli("run", "data=wine", "-m", "solver=eig,svd,randomized", "k=2", "--json").json
    (single,) = cli("run", "data=wine", "--json").json
    port = free_port()
    compare = re.search(r"http://\S+", cli("compare", "--port", port).out)[0]
    ui = start("ui", "--port", port)
    try:
        table = re.search(r"http://\S+", ui.stdout.readline())[0]
        page = browser.new_page(viewport={"width": 1600, "height": 1200})
        page.set_default_timeout(60_000)
        page.goto(table)
        for result in results:
            page.get_by_text(client.get_run(result["run_id"]).info.run_name).first.wait_for()
        page.goto(compare)
        page.get_by_text("Comparing 3 Runs").wait_for()
        page.get_by_text("accuracy/pca", exact=True).last.wait_for()
        accuracy = f"{results[0]['metrics']['accuracy/pca']:.3f}".rstrip("0")
        assert page.get_by_text(accuracy, exact=True).count() >= 3
        check_report_in_mlflow(page, port, client.get_run(single["run_id"]).info)
    finally:
        ui.send_signal(signal.SIGTERM)
        ui.communicate()
    assert not answers(port)


def check_report_in_mlflow(page, port, run):
    address = f"http://127.0.0.1:{port}/#/experiments/{run.experiment_id}/runs/{run.run_id}"
    page.goto(f"{address}/artifacts/report.html")
    page.frame_locator("iframe").first.locator(".main-svg").first.wait_for()
