"""Errors that name the valid choices, in place of Hydra's own."""

import re
from typing import Any

from hydra.core.override_parser.types import Override

from ..base.errors import UserError, unknown


def unknown_choice(override: Override, choices: list[str]) -> UserError:
    group, value = override.key_or_group, str(override.value())
    hint = ""
    if group == "data":
        hint = " For a file, give its path alone: pcalab run FILE."
    elif (extra := value.partition("_")[0]) in ("joblib", "submitit", "optuna"):
        hint = f' It comes with an extra: in the pcalab folder, run pip install ".[{extra}]".'
    return UserError(f"{unknown(group, value, choices)}{hint}")


def refuse_unknown_key(key: str, config: dict[str, Any]) -> None:
    *path, last = key.split(".")
    prefix = ""
    for part in [*path, last]:
        if not isinstance(config, dict):
            raise UserError(
                f"Unknown key {key!r}: {prefix[:-1]} is a plain value. A plugin's options stand "
                "under its own name, as in randomized.oversamples=5; see `pcalab plugins`."
            )
        if part not in config:
            choices = [prefix + name for name in config if name not in ("hydra", "name")]
            if not prefix and part in config.get("data", ()):
                raise UserError(f"Unknown key {part!r}. Did you mean 'data.{part}'?")
            raise unknown("key", prefix + part, choices)
        config, prefix = config[part], f"{prefix}{part}."


def unhonoured(hydra: Any, multirun_flag: bool) -> list[str]:
    """A warning for each of Hydra's settings that will have no effect."""
    choices, found = hydra.runtime.choices, []
    if hydra.job.chdir:
        found.append("hydra.job.chdir is ignored: paths and mlflow.db count from where you stand.")
    if multirun_flag and str(hydra.mode) == "RunMode.RUN":
        found.append("hydra.mode=RUN is ignored, as a sweep was asked for.")
    keys = [f"hydra/{log}" for log in ("job_logging", "hydra_logging")]
    asked = [key for key in keys if choices.get(key) not in ("default", "none", "disabled")]
    asked += [
        x.partition("=")[0] for x in hydra.overrides.hydra if re.match(r"\+*hydra.\w+_logging\.", x)
    ]
    if hydra.verbose:
        asked.append("hydra.verbose")
    return found + [f"{key} is ignored: pcalab writes no log but its result." for key in asked]
