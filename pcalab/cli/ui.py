"""Start the MLflow UI on the store that `pcalab run` logs to, and print a link for each data set.

WHAT is a data set, a sweep's tag or a run's id, to get only its link.
"""

import argparse
import signal
import sys
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.errors import UserError, listing, redact
from .store_arguments import add_words, store_and_names

if TYPE_CHECKING:
    from ..tracking.store import Store
    from ..tracking.view import View
    from .terminal import Terminal


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "WHAT")
    parser.add_argument(
        "--port", type=int, metavar="N", help="default: this folder's last, at first 5000"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the links")


def main(given: argparse.Namespace) -> int:
    from ..tracking import links, ports
    from .terminal import Terminal

    # A shell starts a background command with SIGINT ignored, and a server must still stop on it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    terminal = Terminal()
    store, names = store_and_names(given.words, create=True)
    with terminal.working():
        views = [view for name in names for view in _named(store, name)] or _every(store)

    def show(address: str) -> None:
        for view in views:
            terminal.line(f"{view.name}: {address}{view.page}")
        if sys.stdout.isatty() and not given.no_browser:
            webbrowser.open(address + views[0].page)

    last = ports.last_port(store.uri)
    is_running = ports.is_running(store.uri) and given.port in (None, last)
    if store.uri.startswith("http") or is_running:
        show(links.ui_address(store.uri))
    else:
        _serve(store, given.port, terminal, show)
    return 0


def _serve(
    store: "Store", asked: int | None, terminal: "Terminal", show: Callable[[str], None]
) -> None:
    """Start the UI on the port that was asked for, or else on the store's last or the next free."""
    from ..tracking import links, ports, server

    def on_ready() -> None:
        show(address)
        terminal.note("Press Ctrl-C to stop.")

    last = ports.last_port(store.uri)
    with (
        ports.reserved(last if asked is None else asked, or_next=asked is None) as port,
        ports.announcing(store.uri, port),
    ):
        address = links.ui_address(store.uri, port)
        if asked is None and port != last:
            terminal.note(
                f"Another program has port {last}, so this store's UI takes port {port}. "
                f"Earlier links to port {last} do not open this store."
            )
        terminal.note("Starting MLflow…")
        _relink_reports(store, address)
        server.serve(store.uri, port, on_ready)


def _every(store: "Store") -> list["View"]:
    from ..tracking.links import EXPERIMENTS
    from ..tracking.view import View, data_views

    return data_views(store) or [View("No runs of yours yet", EXPERIMENTS)]


def _named(store: "Store", name: str) -> list["View"]:
    """A data set goes by its experiment's name, or by the file that gave it that name."""
    from ..tracking import history, links
    from ..tracking.view import View, data_views, sweep_views

    if views := data_views(store, [name]) or data_views(store, [Path(name).stem]):
        return views
    if records := history.readable(store, history.sweep_runs(store, name)):
        return sweep_views(store, records, history.full_tag(records, name))
    if history.names_a_run(name):
        run = history.find(store, name)
        (record,) = history.readable(store, [run]) or [history.without_files(run)]
        return [View(run.info.run_name, links.run_page("", record))]
    known = [x.name for x in store.experiments() if store.search("", [x.experiment_id], 1)]
    raise UserError(
        f"No data set, sweep or run is called {name!r} in {redact(store.uri)}."
        + (f" Its data sets are {listing(known)}." if known else "")
    )


def _relink_reports(store: "Store", address: str) -> None:
    from ..tracking import history, links

    runs = store.own("tags.sweep LIKE '%'")
    for token, run in {run.data.tags.get("pcalab.launch", ""): run for run in runs}.items():
        if report := history.sweep_report([run], token):
            with suppress(OSError):  # the UI also serves a folder that is read-only
                links.relink(report, address)
