"""Compare logged runs: by default your last sweep's. RUN is a run's id or a sweep's tag."""

import argparse
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .store_arguments import add_words, store_and_names


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "RUN [sweep.metric=NAME]")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object per run")
    form.add_argument("--csv", action="store_true", help="print CSV")
    parser.add_argument("--port", type=int, help="for the link; by default that of `pcalab ui`")


def main(given: argparse.Namespace) -> int:
    from ..base.files import csv_line
    from ..results import angles, comparison, tabulation
    from ..results.answer import unknown_goal
    from ..results.record import Goal
    from ..tracking import history, links
    from ..tracking.view import View, sweep_views
    from . import tables
    from .terminal import Terminal

    terminal = Terminal()
    chosen = [word for word in given.words if word.startswith("sweep.metric=")]
    store, names = store_and_names([word for word in given.words if word not in chosen])
    with terminal.working():
        names = names or [history.last_sweep(store)]
        records = history.records(store, names)
    if chosen:
        goal = Goal(chosen[-1].partition("=")[2].strip("'\""))
        goal.check()
        if error := unknown_goal(records, goal.metric):
            raise error
        records = [replace(record, goal=goal) for record in records]
    rows = tabulation.table(records)
    first: Any = None
    for row in rows:
        row["angle"] = None
        if not row["error"]:
            subspace = history.subspace(store, row["run_id"])
            first = first or subspace
            row["angle"] = angles.angle_between(first, subspace)

    views = [View("", links.compare_page("", records))]
    if not names[1:] and history.sweep_runs(store, names[0]):
        with terminal.working():
            views = sweep_views(store, records, history.full_tag(records, names[0]))

    show: Callable[[str], None] = terminal.note
    if given.json:
        for record, row in zip(records, rows, strict=True):
            terminal.data(json.dumps({**record.printed(), "angle": row["angle"]}) + "\n")
    elif given.csv:
        cells = [
            [comparison.as_override(v) if isinstance(v, list) else v for v in r.values()]
            for r in rows
        ]
        terminal.data("".join(map(csv_line, [list(rows[0]), *cells])))
    else:
        tables.show_table(terminal, records, rows)
        terminal.line("The angle is the largest between a run's subspace and the first run's.")
        show = terminal.line
    for line in tables.link_lines(store.uri, views, given.port):
        show(line)
    return 0
