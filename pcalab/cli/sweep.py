"""Run a shipped sweep by NAME, or your own YAML file. Alone, it lists the shipped ones."""

import argparse

from ..config.request import shipped_sweeps, sweep_request
from . import run


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")
    run.arguments(parser)


def main(given: argparse.Namespace) -> int:
    if given.name is None:
        for name, path in shipped_sweeps().items():
            print(f"{name:<20}{path.read_text('utf-8').splitlines()[0].lstrip('# ')}")
        return 0
    return run.carry_out(sweep_request(given.name, given), given)
