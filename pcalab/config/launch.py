"""Hand a sweep to one of Hydra's launchers or sweepers."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import joblib
from hydra.core.hydra_config import HydraConfig

from .compose import PRIMARY, Composer, Job
from .layers import plain


def jobs_at_once(composer: Composer, count: int) -> int:
    """How many jobs share this machine's cores and memory. A cluster gives each job its own."""
    hydra = composer.first.hydra
    if not composer.is_grid:
        count = hydra.sweeper.get("n_jobs", 1)
    if "Joblib" in hydra.launcher._target_:
        asked = hydra.launcher.n_jobs
        return max(1, min(count, asked if asked > 0 else joblib.cpu_count() + 1 + asked))
    return count if "LocalLauncher" in hydra.launcher._target_ else 1


def multirun(composer: Composer, task: Callable[[Job], Any]) -> None:
    """Run every job through `task`, which must be picklable. It returns the job's objective."""
    overrides = [str(override.input_line) for override in composer.overrides]
    # Hydra logs to stdout, which is ours. Only the sweeper's own summary is worth showing.
    overrides += ["hydra/hydra_logging=none", "hydra/job_logging=none", "hydra.job.chdir=false"]
    if "max_failure_rate" in composer.first.hydra.sweeper and "failure_rate" not in str(overrides):
        overrides.append("hydra.sweeper.max_failure_rate=1.0")  # the other trials go on
    logging.getLogger("hydra_plugins").addHandler(logging.NullHandler())
    composer.hydra.multirun(PRIMARY, _Task(task), overrides, with_log_configuration=False)


def sought_end(composer: Composer) -> Literal["higher", "lower"] | None:
    """Which way a search drives its metric. A grid seeks nothing."""
    if composer.is_grid:
        return None
    direction = str(composer.first.hydra.sweeper.get("direction", ""))
    return "higher" if "maximize" in direction else "lower"


class _Task:
    def __init__(self, task: Callable[[Job], Any]):
        self.task = task

    def __call__(self, config: Any) -> Any:
        return self.task(Job(plain(config), Path(HydraConfig.get().runtime.output_dir)))
