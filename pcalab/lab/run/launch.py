"""What all the jobs of one command have in common."""

from dataclasses import dataclass
from pathlib import Path

from ...results.record import Goal
from .python_data import PythonData


@dataclass(frozen=True)
class Launch:
    """One `pcalab run` or `pcalab sweep` command. A launcher sends it to its workers."""

    token: str  # six random characters that identify the command
    sweep: str | None  # the sweep's tag
    goal: Goal | None
    varied: list[str]  # the keys that the sweep varies
    named: list[str]  # the keys that go into a run's name
    plugins: list[str]  # the --plugin files
    resume: bool
    rerun_of: str | None
    warnings: list[str]
    given: PythonData | None
    sweep_dir: Path | None  # the command holds the lock of this folder
