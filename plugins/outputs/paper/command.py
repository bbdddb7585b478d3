"""The command `pcalab plot`."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pcalab.api import Command, UserError
from pcalab.api.commands import (
    Terminal,
    add_words,
    check_figure_file,
    exactly,
    load_named,
    locate,
    save_figure,
    store_uri_and_names,
)

if TYPE_CHECKING:
    from .figure_set import FigureSet


@dataclass(frozen=True)
class PlotCommand(Command):
    """Draw a figure of a run or a sweep as PDF, SVG or PNG.

    Without FIGURE, the command lists the figures.
    """

    name = "plot"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_words(parser, "RUN [FIGURE]")
        parser.add_argument(
            "-o", "--output", type=locate, metavar="FILE", help="default: FIGURE.pdf"
        )
        parser.add_argument("--axes", metavar="2,3", help="the components, or names as in RC1,RC2")
        parser.add_argument("--color", "--colour", metavar="COLUMN", help="of the rows; or none")
        parser.add_argument("--shape", metavar="COLUMN", help="a marker for each of its classes")
        parser.add_argument("--names", action="store_true", help="write the rows' names")
        parser.add_argument("--ellipses", action="store_true", help="around 95%% of each class")
        parser.add_argument("--size", metavar="7,5", help="in inches; by default 3.5 wide")

    def run(self, arguments: argparse.Namespace) -> int:
        uri, words = store_uri_and_names(arguments.words)
        if arguments.output:
            check_figure_file(arguments.output, "-o")
        options = {
            "color": arguments.color,
            "shape": arguments.shape,
            "names": arguments.names,
            "ellipses": arguments.ellipses,
            "axes": arguments.axes,
            "size": _size(arguments.size),
        }
        if len(words) > 1 or arguments.output or any(options.values()):
            run, figure = exactly(words, "RUN", "FIGURE")
            _draw(run, uri, figure, arguments.output, options)
        else:
            (run,) = exactly(words, "RUN")
            _list_figures(run, uri)
        return 0


def _draw(
    run: str, uri: str | None, wanted: str, path: Path | None, options: dict[str, Any]
) -> None:
    terminal = Terminal()
    with terminal.working():
        figures = _figures_of(run, uri)
        id = figures.find(wanted)
        figure = figures.draw(id, **options)
        path = path or _default_path(id)
        save_figure(figure, path)
    if caption := figures.figure_along(id, options["axes"])["caption"]:
        terminal.note(f"For its caption: {caption}")
    terminal.line(path)


def _list_figures(run: str, uri: str | None) -> None:
    terminal = Terminal()
    with terminal.working():
        figures = _figures_of(run, uri)
    rows = [[id, entry.section, entry.figure["title"]] for id, entry in figures.entries.items()]
    terminal.table(["Figure", "From", "Title"], rows, left=3)
    terminal.line()
    terminal.line(f"Draw one by its name, or a word of it: pcalab plot {run} FIGURE -o f.pdf")
    for id in figures.ids:
        if flags := [f"--{option}" for option in figures.options(id)]:
            terminal.line(f"{id} takes {' '.join(flags)}")


def _figures_of(name: str, uri: str | None) -> "FigureSet":
    """Return the figures of a run, given its folder or id, or of a sweep, given its tag."""
    from .renderer import Paper

    loaded = load_named(name, uri)
    if isinstance(loaded, list):
        figures = Paper().of_sweep(loaded.records)
    else:
        figures = Paper().of_run(loaded.record)
    if not figures.ids:
        raise UserError(f"{name} has no figures, as none of its jobs gave a metric.")
    return figures


def _default_path(id: str) -> Path:
    if (path := Path(f"{id}.pdf")).exists():
        raise UserError(f"{path} exists. Name the file to write with -o.")
    return path


def _size(text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise UserError(f"--size takes numbers with commas, as in 7,5; not {text!r}.") from None
