"""Errors that name the valid choices, in place of Hydra's own."""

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
