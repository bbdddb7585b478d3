"""Start MLflow's server for `pcalab ui`, wait until it answers, and stop it."""

import http.client
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import IO, NoReturn

import psutil

from pcalab.api import Failure, redact, waiting_for
from pcalab.api.tracking import child_environment, ports

START_SECONDS, STOP_SECONDS = 180, 5
_APPS = (("--app-name", "pcalab"), ())  # ours needs private parts of MLflow, and may not start


def serve(uri: str, port: int, on_ready: Callable[[], None]) -> NoReturn:
    """Serve the store until Ctrl-C. Raise `Failure` if the server stops or does not start."""
    with tempfile.TemporaryFile() as log:
        for app in _APPS:
            with _running(uri, port, app, log) as server:
                if _comes_up(server, port, log):
                    on_ready()
                    while server.poll() is None:
                        time.sleep(0.2)  # on Windows, a signal cannot interrupt `wait`
                    break
        raise Failure(f"MLflow stopped:\n{_end_of(log)}")


@contextmanager
def _running(
    uri: str, port: int, options: Sequence[str], log: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "mlflow", "server", "--host", ports.HOST, "--port", str(port)]
    # One worker and no job runner start in a third of the time, with a seventh of the memory.
    command += ["--workers", "1", *options]
    environment = child_environment() | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, which `ps` would show
    }
    server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        yield server
    finally:
        if server.poll() is None:
            _stop(psutil.Process(server.pid))
            server.wait()


def _stop(server: psutil.Process) -> None:
    """End the server and the processes that it started, by force if they do not go."""
    family = [server]
    with suppress(psutil.NoSuchProcess):
        family += server.children(recursive=True)
    try:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        psutil.wait_procs(family, STOP_SECONDS)
    finally:  # also after a second Ctrl-C
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _comes_up(server: subprocess.Popen[bytes], port: int, log: IO[bytes]) -> bool:
    deadline = time.monotonic() + START_SECONDS
    with waiting_for(f"MLflow to answer on port {port}", 30):
        while server.poll() is None:
            if _is_healthy(port):
                return True
            if time.monotonic() > deadline:
                raise Failure(
                    f"MLflow did not answer on port {port} within {START_SECONDS} seconds. "
                    f"Its output ends with:\n{_end_of(log)}"
                )
            time.sleep(0.2)
    return False


def _is_healthy(port: int) -> bool:
    """Ask the server directly. `requests` would send the question to the user's proxy."""
    with closing(http.client.HTTPConnection(ports.HOST, port, timeout=3)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False


def _end_of(log: IO[bytes]) -> str:
    log.seek(0)
    return redact(log.read().decode(errors="replace"))[-2000:]
