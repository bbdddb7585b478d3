"""`pcalab transform`."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..base.errors import UserError, plural, warn
from ..base.remote import locate
from ..base.resources import using
from ..registry.host import host_for
from ..registry.plugin import Command
from .figure_files import check_figure_file, save_figure
from .model_arguments import ModelInputs, read_model_inputs
from .store_arguments import add_words
from .terminal import Terminal

SUFFIXES = (".csv", ".parquet", ".npy")


@dataclass(frozen=True)
class Transform(Command):
    """Apply a saved model to new rows.

    MODEL is a model.npz, a run's folder or id, or a URI.
    """

    name = "transform"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_words(parser, "MODEL DATA [data.KEY=value] [engine=dask]")
        parser.add_argument(
            "-o", "--output", type=locate, required=True, metavar="OUT", help="csv, parquet or npy"
        )
        parser.add_argument("--reconstruct", action="store_true", help="write rows, not scores")
        parser.add_argument(
            "--distances", action="store_true", help="add t2, q, within_limits and drivers"
        )
        parser.add_argument(
            "--chart", type=locate, metavar="FILE", help="draw them as pdf, svg or png"
        )
        parser.add_argument(
            "--predict", action="store_true", help="add the predicted target or class"
        )
        parser.add_argument("--arm", help="predict by another arm, such as pca, pls or raw")

    def run(self, arguments: argparse.Namespace) -> int:
        if arguments.chart:
            check_figure_file(arguments.chart, "--chart")
        terminal = Terminal()
        host = host_for(arguments.plugin)
        with host.at_work():
            engine, arguments.words = _engine(arguments.words, host)
            inputs = read_model_inputs(arguments, "DATA", suffixes=SUFFIXES)
            with (
                terminal.working(),
                engine.start() as reduce,
                using(memory=inputs.memory, reduce=reduce),
            ):
                lines = _transform(inputs, arguments)
        for line in lines:
            terminal.line(line)
        return 0


def _transform(inputs: ModelInputs, arguments: argparse.Namespace) -> list[str]:
    """Write the output file, and return the lines to print."""
    from ..lab.applying.rowfile import suggest_format, write_answers

    model = inputs.model
    output = arguments.output
    heads = _heads(model, arguments)
    data = inputs.read(inputs.paths[0])
    if arguments.reconstruct and model.one_way_steps:
        warn(f"The preprocessing has no inverse, so the rows are in {model.units}.")
    names = model.restored_features if arguments.reconstruct else model.score_names
    suggest_format(output.suffix, len(data) * len(names), "give -o such a suffix")
    summaries = write_answers(output, data, model, heads, arguments.reconstruct)
    by_head = list(zip(heads, summaries, strict=False))
    lines = [f"Wrote {plural(len(data), 'row')} to {output}."]
    if arguments.chart:
        _draw([head.plugin.chart(data, summary) for head, summary in by_head], arguments.chart)
        lines.append(f"Drew {arguments.chart}.")
    for head, summary in by_head:
        lines += head.plugin.conclude(model, summary, head.state).sentences
    return lines


def _heads(model: Any, arguments: argparse.Namespace) -> list[Any]:
    """Return the model's heads whose columns the flags ask for."""
    wanted = {
        None: True,
        "predict": arguments.predict or arguments.arm,
        "distances": arguments.distances or arguments.chart,
    }
    heads = [head for head in model.heads.values() if wanted[head.plugin.flag]]
    if wanted["distances"] and not any(head.plugin.flag == "distances" for head in heads):
        raise UserError(
            'This model has no limits for --distances. Refit it with "evaluate=[outliers]", as in '
            'pcalab run DATA k=5 "evaluate=[variance,outliers]".'
        )
    return [model.predictor(arguments.arm), *heads] if wanted["predict"] else heads


def _engine(words: list[str], host: Any) -> tuple[Any, list[str]]:
    """The engine that the words ask for, and the other words."""
    from ..config.keys import default_config
    from ..config.overrides import full_key, values_of_overrides

    sections = {"engine", *host.of_kind("engine")}
    own = [x for x in words if "=" in x and x.partition("=")[0].partition(".")[0] in sections]
    values = {full_key(key): value for key, value in values_of_overrides(own).items()}
    name = values.pop("engine", default_config()["engine"])
    options = {key.removeprefix(f"{name}."): value for key, value in values.items()}
    if unused := [key for key in options if "." in key]:
        raise UserError(f"{unused[0]} is no option of engine={name}. Name its engine too.")
    return host.build(name, options, "engine"), [x for x in words if x not in own]


def _draw(charts: list[Any], path: Path) -> None:
    from ..results.rendering import renderer

    if not any(charts):
        raise UserError("There is nothing to chart, as no row has values.")
    figures = renderer().of_figures(list(filter(None, charts)))
    save_figure(figures.draw(figures.ids[0], size=(7, 3.5)), path)
