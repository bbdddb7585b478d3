"""Start the MLflow UI on the store that `pcalab run` logs to, and print a link for each data set.

WHAT is a data set, a sweep's tag or a run's id, to get only its link.
"""

import argparse
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..base.errors import Failure, UserError, listing, redact
from .helpers.logged import add_words, store_and_names

if TYPE_CHECKING:
    from ..tracking.store import Store
    from ..tracking.view import View


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "WHAT")
    parser.add_argument(
        "--port", type=int, metavar="N", help="default: this folder's last, at first 5000"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the links")


def main(given: argparse.Namespace) -> int:
    from ..tracking import links
    from ..tracking.defaults import child_environment
    from .helpers.terminal import Terminal

    terminal = Terminal()
    store, names = store_and_names(given.words, create=True)
    with terminal.working():
        views = [view for name in names for view in _named(store, name)] or _every(store)

    def show(address: str) -> None:
        for view in views:
            terminal.line(f"{view.name}: {address}{view.page}")
        if sys.stdout.isatty() and not given.no_browser:
            webbrowser.open(address + views[0].page)

    last = links.last_port(store.uri)
    if store.uri.startswith("http") or (links.is_shown(store.uri) and given.port in (None, last)):
        show(links.ui_address(store.uri))
        return 0

    port = _free_port(given.port, last)
    address = links.ui_address(store.uri, port)
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1"]
    command += ["--port", str(port), "--workers", "1", "--app-name", "pcalab"]
    # One worker and no job runner start in a third of the time, with a seventh of the memory.
    environment = child_environment() | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": store.uri,  # not an argument, which `ps` would show
    }
    terminal.note("Starting MLflow…")
    with tempfile.TemporaryFile() as log, links.announcing(store.uri, port):
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            if port != last:
                _relink_reports(store, address)
            if _comes_up(server, address):
                show(address)
                terminal.note("Press Ctrl-C to stop.")
                server.wait()
        finally:
            server.terminate()
            server.wait()
        log.seek(0)
        raise Failure(f"MLflow stopped:\n{redact(log.read().decode(errors='replace'))[-2000:]}")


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


def _free_port(asked: int | None, last: int) -> int:
    """Unless one is asked for, the next will do: another folder's UI may have this one's."""
    ports: Sequence[int] = range(last, last + 20) if asked is None else [asked]
    for port in filter(None, ports):
        with suppress(OSError, OverflowError):
            socket.create_server(("127.0.0.1", port)).close()
            return port
    raise UserError(f"Port {ports[0]} is in use or not allowed. Pick another with --port.")


def _relink_reports(store: "Store", address: str) -> None:
    from ..tracking import history, links

    runs = store.own("tags.sweep LIKE '%'")
    for token, run in {run.data.tags.get("pcalab.launch", ""): run for run in runs}.items():
        if report := history.sweep_report([run], token):
            with suppress(OSError):  # the UI also serves a folder that is read-only
                links.relink(report, address)


def _comes_up(server: subprocess.Popen[bytes], address: str) -> bool:
    from ..tracking.address import check_server

    while server.poll() is None:
        try:
            check_server(address)
        except Failure:
            time.sleep(0.2)
        else:
            return True
    return False
