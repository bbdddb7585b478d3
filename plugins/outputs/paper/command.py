"""`pcalab plot`."""

import argparse
import re
from collections.abc import Callable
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
        parser.add_argument("--axes", metavar="2,3", help="the components to draw")
        parser.add_argument("--color", "--colour", metavar="COLUMN", help="of the rows; or none")
        parser.add_argument("--names", action="store_true", help="write the rows' names")
        parser.add_argument("--ellipses", action="store_true", help="around 95%% of each class")
        parser.add_argument("--size", metavar="7,5", help="in inches; by default 3.5 wide")

    def run(self, arguments: argparse.Namespace) -> int:
        uri, words = store_uri_and_names(arguments.words)
        if arguments.output:
            check_figure_file(arguments.output, "-o")
        asked = {key: getattr(arguments, key) for key in ("color", "names", "ellipses")}
        asked |= {
            "axes": _numbers(arguments.axes, _axis, "--axes"),
            "size": _numbers(arguments.size, float, "--size"),
        }
        draws = words[1:] or arguments.output or any(asked.values())
        run, *wanted = exactly(words, *(["RUN", "FIGURE"] if draws else ["RUN"]))
        terminal = Terminal()
        with terminal.working():
            figures = _figures_of(run, uri)
            if not figures.entries:
                raise UserError(f"{run} has no figures, as none of its jobs gave a metric.")
            if wanted:
                name = figures.find(wanted[0])
                figure = figures.draw(name, **asked)
                save_figure(figure, path := arguments.output or _new_file(name))
        if wanted:
            if caption := figures.entries[name].figure["caption"]:
                terminal.note(f"For its caption: {caption}")
            terminal.line(path)
            return 0
        rows = [[name, x.section, x.figure["title"]] for name, x in figures.entries.items()]
        terminal.table(["Figure", "From", "Title"], rows, left=3)
        terminal.line()
        terminal.line(f"Draw one by its name, or a word of it: pcalab plot {run} FIGURE -o f.pdf")
        for name in filter(figures.options, figures.entries):
            terminal.line(f"{name} takes {' '.join(f'--{key}' for key in figures.options(name))}")
        return 0


def _figures_of(name: str, uri: str | None) -> "FigureSet":
    """Return the figures of a run, given its folder or id, or of a sweep, given its tag."""
    from .renderer import Paper

    loaded = load_named(name, uri)
    if isinstance(loaded, list):
        return Paper().of_sweep(loaded.records)
    return Paper().of_run(loaded.record)


def _new_file(name: str) -> Path:
    if (path := Path(f"{name}.pdf")).exists():
        raise UserError(f"{path} exists. Name the file to write with -o.")
    return path


def _axis(word: str) -> int:
    """From a number, or from a score's name, such as PC2 or LD2."""
    return int(re.sub(r"^\s*[^\W\d]+", "", word))


def _numbers(text: str | None, kind: Callable[[str], Any], flag: str) -> list[Any] | None:
    if text is None:
        return None
    try:
        return [kind(number) for number in text.split(",")]
    except ValueError:
        raise UserError(f"{flag} takes numbers with commas, as in 2,3; not {text!r}.") from None
