"""`pcalab compare`."""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..registry.plugin import Command
from .store_arguments import add_words, store_uri_and_names


@dataclass(frozen=True)
class Compare(Command):
    """Show logged runs side by side.

    RUN is a run's id or a sweep's tag. The default is your last sweep.
    """

    name = "compare"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_words(parser, "RUN [sweep.metric=NAME]")
        form = parser.add_mutually_exclusive_group()
        form.add_argument("--json", action="store_true", help="print one JSON object per run")
        form.add_argument("--csv", action="store_true", help="print CSV")
        parser.add_argument("--port", type=int, help="for the link; by default that of `pcalab ui`")

    def run(self, arguments: argparse.Namespace) -> int:
        from ..base.files import csv_line
        from ..results import angles, comparison, tabulation
        from ..results.answer import unknown_goal
        from ..results.record import Goal
        from ..tracking import history, links
        from ..tracking.store import open_store
        from ..tracking.view import View, sweep_views
        from . import tables
        from .terminal import Terminal

        terminal = Terminal()
        chosen = [word for word in arguments.words if word.startswith("sweep.metric=")]
        uri, names = store_uri_and_names([word for word in arguments.words if word not in chosen])
        store = open_store(uri, create=False)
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
        if arguments.json:
            for record, row in zip(records, rows, strict=True):
                terminal.data(json.dumps({**record.printed(), "angle": row["angle"]}) + "\n")
        elif arguments.csv:
            cells = [
                [comparison.as_override(v) if isinstance(v, list) else v for v in r.values()]
                for r in rows
            ]
            terminal.data("".join(map(csv_line, [list(rows[0]), *cells])))
        else:
            tables.show_table(terminal, records, rows)
            terminal.line("The angle is the largest between a run's subspace and the first run's.")
            show = terminal.line
        for line in tables.link_lines(store.uri, views, arguments.port):
            show(line)
        return 0
