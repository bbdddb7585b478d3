"""`pcalab sweep`."""

import argparse
from dataclasses import dataclass

from ..config.request import shipped_sweeps, sweep_request
from ..registry.plugin import Command
from . import run


@dataclass(frozen=True)
class Sweep(Command):
    """Run a shipped sweep or your own YAML file.

    Without NAME, the command lists the shipped sweeps.
    """

    name = "sweep"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="NAME")
        run.Run().add_arguments(parser)

    def run(self, arguments: argparse.Namespace) -> int:
        if arguments.name is None:
            import yaml

            for name, path in shipped_sweeps().items():
                question = yaml.safe_load(path.read_text("utf-8"))["sweep"]["question"]["en"]
                print(f"{name:<20}{question}")
            return 0
        return run.carry_out(sweep_request(arguments.name, arguments), arguments)
