"""A run's description in MLflow leads to its report."""

import re
import shlex
from pathlib import Path

import pytest

from pcalab.results.record import Record
from pcalab.tracking.description import description_of

SWEEP = "run", "-m", "data=iris", "evaluate=[variance]", "k=2", "--json"


@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_job_s_command_makes_its_report(cli, client, folder, monkeypatch, is_elsewhere):
    words = ["tracking.description=Baseline"]
    if is_elsewhere:
        words += [f"tracking.uri=sqlite:///{folder / 'mlflow.db'}", "language=zh"]
        (folder / "other").mkdir()
        monkeypatch.chdir(folder / "other")
    (job,) = cli(*SWEEP, *words).json
    description = client.get_run(job["run_id"]).data.tags["mlflow.note.content"]
    assert description.startswith("Baseline\n\n")
    assert description.isascii() != is_elsewhere
    command = re.search("`pcalab (.+)`", description)[1]
    report = Path(cli(*shlex.split(command)).out.strip())
    assert report == Path(job["output_dir"], "report.html")
    assert "PC1" in report.read_text("utf-8")


@pytest.mark.parametrize("uri", ["https://me:hunter2@example.org", "sqlite:////a$(hunter2)/x.db"])
def test_the_command_has_no_password_and_nothing_that_a_shell_expands(uri):
    description = description_of(Record(run_id="abc123", sweep="sweep"), uri, None)
    assert "hunter2" not in description
    assert "`pcalab report abc123`" in description
