"""Commands take turns in an output folder. The system frees the lock of one that is killed."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other commands out of it. If one is there, say so and wait."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        if not _take(folder, held):
            print(f"Waiting for another pcalab command to finish in {folder}", file=sys.stderr)
            while not _take(folder, held):
                time.sleep(0.1)
        yield


@contextmanager
def if_alone_in(folder: Path) -> Iterator[bool]:
    """Keep other commands out of the folder if none is there, and yield whether that was so."""
    with ExitStack() as held:
        yield _take(folder, held)


def _take(folder: Path, held: ExitStack) -> bool:
    if sys.platform == "win32":  # which cannot lock a folder
        from filelock import FileLock, Timeout

        with suppress(Timeout):
            held.enter_context(FileLock(folder / ".pcalab.lock", timeout=0))
            return True
        return False
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        return not isinstance(error, BlockingIOError)  # some cluster file systems have no locks
    held.callback(os.close, descriptor)
    held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a forked child may share it
    return True
