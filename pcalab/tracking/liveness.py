"""Whether the process behind a RUNNING run is still there."""

import socket
import threading
import time
from contextlib import suppress
from typing import Any

import psutil

PROCESS, HEARTBEAT = "pcalab.process", "pcalab.heartbeat"
BEAT, SILENCE = 60, 600  # seconds between signs of life, and without one until a run counts as dead


def process_name(pid: int) -> str:
    return f"{socket.gethostname()} {pid}"


def host_of(run: Any) -> str:
    return run.data.tags.get(PROCESS, "").rpartition(" ")[0]


def is_here(run: Any) -> bool:
    return host_of(run) == socket.gethostname()


def has_ended(run: Any) -> bool:
    """On another machine, only the heartbeat can tell."""
    if not is_here(run):
        last = float(run.data.tags.get(HEARTBEAT, run.info.start_time / 1000))
        return time.time() - last > SILENCE
    try:
        process = psutil.Process(int(run.data.tags[PROCESS].rpartition(" ")[2]))
        reused = process.create_time() > run.info.start_time / 1000 + 2
        return reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def heartbeat(client: Any, run: str) -> threading.Event:
    """Give signs of life until the event is set."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(BEAT):
            with suppress(Exception):  # the run itself will report a store that is gone
                client.set_tag(run, HEARTBEAT, f"{time.time():.0f}")

    threading.Thread(target=beat, daemon=True).start()
    return done
