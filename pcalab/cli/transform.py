"""Apply a saved model to new rows. MODEL is a model.npz, a run's folder or id, or a URI."""

import argparse
from pathlib import Path
from typing import Any

from ..base.errors import UserError, plural, warn
from ..base.remote import locate
from ..config.request import add_plugin_flag
from .figure_files import check_figure_file, save_figure
from .store_arguments import add_words

SUFFIXES = (".csv", ".parquet", ".npy")


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "MODEL DATA [data.KEY=value] [engine=dask]")
    parser.add_argument(
        "-o", "--output", type=locate, required=True, metavar="OUT", help="csv, parquet or npy"
    )
    parser.add_argument("--reconstruct", action="store_true", help="write rows, not scores")
    parser.add_argument(
        "--distances", action="store_true", help="add t2, q, within_limits and drivers"
    )
    parser.add_argument("--chart", type=locate, metavar="FILE", help="draw them as pdf, svg or png")
    parser.add_argument("--predict", action="store_true", help="add the predicted target or class")
    parser.add_argument("--arm", help="predict by another arm, such as pca, pls or raw")
    add_plugin_flag(parser)


def main(given: argparse.Namespace) -> int:
    from ..base.resources import using
    from ..lab.applying.reading import read_for
    from ..lab.applying.rowfile import suggest_format, write_answers
    from ..registry.host import host_for
    from .model_arguments import read_inputs
    from .terminal import Terminal

    terminal = Terminal()
    if given.chart:
        check_figure_file(given.chart, "--chart")
        given.distances = True
    host = host_for(given.plugin)
    engine, given.words = _engine(given.words, host)
    model, (path,), options, memory = read_inputs(given, "DATA", suffixes=SUFFIXES)
    asked = {None: True, "predict": given.predict or given.arm, "distances": given.distances}
    heads = [head for head in model.heads.values() if asked[head.plugin.flag]]
    if given.distances and not any(head.plugin.flag == "distances" for head in heads):
        raise UserError(
            'This model has no limits for --distances. Refit it with "evaluate=[outliers]", as in '
            'pcalab run DATA k=5 "evaluate=[variance,outliers]".'
        )
    with terminal.working(), engine.start() as reduce, using(memory=memory, reduce=reduce):
        if asked["predict"]:
            heads.insert(0, model.predictor(given.arm))
        data = read_for(model.inputs, path, options, host)
        if given.reconstruct and "original" not in model.units:
            warn(f"The preprocessing has no inverse, so the rows are in {model.units}.")
        names = model.restored_features if given.reconstruct else model.score_names
        suggest_format(given.output.suffix, len(data) * len(names), "give -o such a suffix")
        summaries = write_answers(given.output, data, model, heads, given.reconstruct)
        by_head = list(zip(heads, summaries, strict=False))
        lines = [f"Wrote {plural(len(data), 'row')} to {given.output}."]
        if given.chart:
            _draw([head.plugin.chart(data, own) for head, own in by_head], given.chart)
            lines.append(f"Drew {given.chart}.")
        for head, own in by_head:
            lines += head.plugin.conclude(model, own, head.state).sentences
    for line in lines:
        terminal.line(line)
    return 0


def _engine(words: list[str], host: Any) -> tuple[Any, list[str]]:
    """The engine that the words ask for, and the other words."""
    from ..config.keys import default_config
    from ..config.overrides import full_key, values_of_overrides

    sections = {"engine", *host.by_kind["engine"]}
    own = [x for x in words if "=" in x and x.partition("=")[0].partition(".")[0] in sections]
    values = {full_key(key): value for key, value in values_of_overrides(own).items()}
    name = values.pop("engine", default_config()["engine"])
    options = {key.removeprefix(f"{name}."): value for key, value in values.items()}
    if unused := [key for key in options if "." in key]:
        raise UserError(f"{unused[0]} is no option of engine={name}. Name its engine too.")
    return host.build(name, options, "engine"), [x for x in words if x not in own]


def _draw(charts: list[Any], path: Path) -> None:
    from ..evaluation.figures import to_plain
    from ..report.paper.album import Album
    from ..results.record import Section

    if not any(charts):
        raise UserError("There is nothing to chart, as no row has values.")
    album = Album([Section("", [], to_plain(list(filter(None, charts))))], None)
    save_figure(album.draw(next(iter(album.entries)), size=(7, 3.5)), path)
