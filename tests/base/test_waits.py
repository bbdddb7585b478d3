"""A long wait on another process says what it waits for."""

import threading
import time

from filelock import FileLock

from helpers import wait_for
from pcalab.api import waiting_for
from pcalab.tracking.store import open_store


def test_only_a_long_wait_is_announced_and_only_once(capsys):
    with waiting_for("a quick answer", 0.2):
        pass
    with waiting_for("https://s3cret@lab", 0.01), waiting_for("https://s3cret@lab", 0.01):
        time.sleep(0.5)
    assert capsys.readouterr().err == "Waiting for https://***@lab.\n"


def test_a_locked_store_is_named_and_opens_when_it_is_free(folder, capsys, monkeypatch):
    timer = threading.Timer
    monkeypatch.setattr(threading, "Timer", lambda seconds, *rest: timer(seconds / 20, *rest))
    opened = []
    with FileLock(folder / "mlflow.db.lock"):
        (opener := threading.Thread(target=lambda: opened.append(open_store(None)))).start()
        said = wait_for(lambda: capsys.readouterr().err)
        assert not opened
    opener.join()
    assert f"another pcalab command that is using {folder / 'mlflow.db'}" in said
    assert opened
