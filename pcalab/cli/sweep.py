"""Run a shipped sweep by NAME, or your own YAML file. Alone, it lists the shipped ones."""

import argparse
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from ..base.errors import unknown
from ..config.request import request_from
from . import run


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")
    run.arguments(parser)


def main(given: argparse.Namespace) -> int:
    folder = Path(str(files("pcalab_experiments")))
    shipped = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    if given.name is None:
        for name, path in shipped.items():
            print(f"{name:<20}{path.read_text('utf-8').splitlines()[0].lstrip('# ')}")
        return 0
    own = [Path(given.name)] if given.name.endswith((".yaml", ".yml")) else []
    own += [Path(given.config_dir, f"{given.name}.yaml")] if given.config_dir else []
    file = next((path for path in own if path.is_file()), shipped.get(given.name))
    if file is None:
        raise unknown("sweep or YAML file", given.name, shipped)
    return run.carry_out(replace(request_from(given, file), multirun=True), given)
