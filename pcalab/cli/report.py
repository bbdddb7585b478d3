"""Write the HTML report of a logged run, or of a sweep, given its tag; or a run's tables.xlsx."""

import argparse
from functools import partial
from pathlib import Path

from ..base.errors import UserError
from ..base.remote import locate
from .store_arguments import add_words, exactly, store_and_names


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "RUN")
    parser.add_argument(
        "-o", "--output", type=locate, metavar="FILE", help="default: in the run's folder"
    )


def main(given: argparse.Namespace) -> int:
    from ..base.files import write_text
    from ..lab.run.outputs import record_in
    from ..report.page import run_page
    from ..report.sweep import sweep_page
    from ..tracking import history, links
    from .terminal import Terminal

    if given.output and (
        given.output.is_dir() or given.output.suffix not in (".html", ".htm", ".xlsx")
    ):
        raise UserError(f"Give -o a name like report.html or tables.xlsx, not {given.output}.")
    store, names = store_and_names(given.words)
    (name,) = exactly(names, "RUN")
    if given.output and given.output.suffix == ".xlsx":
        from ..lab.stored.loading import Stored
        from ..report.workbook import write_workbook

        record = history.record(store, history.find(store, name))
        stored = Stored(record, None, store.uri, ())
        given.output.parent.mkdir(parents=True, exist_ok=True)
        with Terminal().working():
            write_workbook(given.output, record, stored.tables(also=["components.csv"]))
        print(given.output)
        return 0
    if runs := history.sweep_runs(store, name):
        records = history.records(store, [name])
        page = sweep_page(
            records,
            lambda run: history.record(store, history.find(store, str(run.run_id))),
            partial(links.run_page, links.ui_address(store.uri)),
        )
        first = history.sweep_report(runs, name[-6:])
        is_whole = not records[0].deleted  # else the first report has more to say, and is kept
        default = first if first and is_whole else Path(f"report-{name}.html")
    else:
        record = history.record(store, history.find(store, name))
        if record.failed:
            raise UserError(f"Run {name} did not finish, so it has no report: {record.error}")
        page, folder = run_page(record), Path(record.output_dir or "")
        ours = record_in(folder).run_id == record.run_id
        default = folder / "report.html" if ours else Path(f"report-{str(record.run_id)[:8]}.html")
    path = given.output or default
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, page)
    print(path)
    return 0
