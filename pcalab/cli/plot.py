"""Draw a figure of a run or a sweep as PDF, SVG or PNG. Without FIGURE, list them."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.errors import UserError, unknown
from ..base.remote import locate
from .figure_files import check_figure_file, save_figure
from .store_arguments import add_words, exactly, split_store

if TYPE_CHECKING:
    from ..report.paper.album import Album


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "RUN [FIGURE]")
    parser.add_argument("-o", "--output", type=locate, metavar="FILE", help="default: FIGURE.pdf")
    parser.add_argument("--axes", metavar="2,3", help="the components to draw")
    parser.add_argument("--color", "--colour", metavar="COLUMN", help="of the rows; or none")
    parser.add_argument("--names", action="store_true", help="write the rows' names")
    parser.add_argument("--ellipses", action="store_true", help="around 95%% of each class")
    parser.add_argument("--size", metavar="7,5", help="in inches; by default 3.5 wide")


def main(given: argparse.Namespace) -> int:
    from .terminal import Terminal

    words, overrides, uri = split_store(given.words)
    if overrides:
        raise unknown("key", overrides[0].partition("=")[0], ["tracking.uri"])
    if given.output:
        check_figure_file(given.output, "-o")
    asked = {key: getattr(given, key) for key in ("color", "names", "ellipses")}
    asked |= {
        "axes": _numbers(given.axes, _axis, "--axes"),
        "size": _numbers(given.size, float, "--size"),
    }
    draws = words[1:] or given.output or any(asked.values())
    run, *wanted = exactly(words, *(["RUN", "FIGURE"] if draws else ["RUN"]))
    terminal = Terminal()
    with terminal.working():
        album = _album(run, uri)
        if not album.entries:
            raise UserError(f"{run} has no figures, as none of its jobs gave a metric.")
        if wanted:
            name = album.find(wanted[0])
            figure = album.draw(name, **asked)
            save_figure(figure, path := given.output or _new_file(name))
    if wanted:
        if caption := album.entries[name].figure["caption"]:
            terminal.note(f"For its caption: {caption}")
        terminal.line(path)
        return 0
    rows = [[name, x.section, x.figure["title"]] for name, x in album.entries.items()]
    terminal.table(["Figure", "From", "Title"], rows, left=3)
    terminal.line()
    terminal.line(f"Draw one by its name, or a word of it: pcalab plot {run} FIGURE -o f.pdf")
    for name in filter(album.options, album.entries):
        terminal.line(f"{name} takes {' '.join(f'--{key}' for key in album.options(name))}")
    return 0


def _album(run: str, uri: str | None) -> "Album":
    """Of a run's folder or id, or of a sweep's tag."""
    from ..lab.stored.loading import whole_record
    from ..report.curves import curves
    from ..report.paper.album import Album
    from ..results.record import Record
    from ..tracking import history
    from ..tracking.store import open_store

    if history.may_be_sweep(run) and not Path(run).exists():
        store = open_store(uri, create=False)
        if history.sweep_runs(store, run):
            jobs = history.records(store, [run])
            return Album([curves(jobs)], Record(language=jobs[0].language))
    return Album.of(whole_record(run, uri)[0])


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
