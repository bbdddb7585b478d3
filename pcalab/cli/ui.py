"""Start the MLflow UI on the store that `pcalab run` logs to, and print the link to its runs."""

import argparse
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser

from ..base.errors import Failure, UserError, redact
from .helpers.logged import add_words, exactly, store_and_names


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "key=value")
    parser.add_argument("--port", type=int, default=5000, metavar="N", help="default: 5000")
    parser.add_argument("--no-browser", action="store_true", help="only print the link")


def main(given: argparse.Namespace) -> int:
    from ..tracking import links
    from ..tracking.defaults import child_environment
    from ..tracking.view import save_view

    store, names = store_and_names(given.words, create=True)
    exactly(names)
    address = links.ui_address(store.uri, given.port)
    latest = store.search("", most=1)
    experiment = latest[0].info.experiment_id if latest else None
    link = links.runs_table(address, experiment, experiment and save_view(store, experiment))
    if store.uri.startswith("http"):
        print(f"The tracking server shows the runs: {link}")
        return 0

    _require_free(given.port)
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1"]
    command += ["--port", str(given.port), "--workers", "1"]
    # One worker and no job runner start in a third of the time, with a seventh of the memory.
    environment = child_environment() | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": store.uri,  # not an argument, which `ps` would show
    }
    print("Starting MLflow…", file=sys.stderr)
    with tempfile.TemporaryFile() as log, links.announcing(store.uri, given.port):
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            if _comes_up(server, address):
                print(f"Runs: {link}", flush=True)
                print("Press Ctrl-C to stop.", file=sys.stderr)
                if sys.stdout.isatty() and not given.no_browser:
                    webbrowser.open(link)
                server.wait()
        finally:
            server.terminate()
            server.wait()
        log.seek(0)
        raise Failure(f"MLflow stopped:\n{redact(log.read().decode(errors='replace'))[-2000:]}")


def _require_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        raise UserError(
            f"Port {port} is in use or not allowed. Pick another with --port."
        ) from None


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
