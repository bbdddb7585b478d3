"""Where the store is, and whether it answers."""

import os
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from ..base.errors import Failure, UserError, redact
from . import sqlite

_PORTS = {"postgresql": 5432, "mysql": 3306, "mssql": 1433}


def resolve_uri(uri: str | None) -> str:
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI")
    path = sqlite.path_of(uri) if uri else Path.cwd() / "mlflow.db"
    _, mark, options = (uri or "").partition("?")
    return sqlite.uri_of(path) + mark + options if path else str(uri)


def check_server(uri: str | None) -> None:
    """Fail within seconds if the store is a server that does not answer."""
    uri = resolve_uri(uri)
    try:
        parts = urlsplit(uri)
        port = parts.port or _PORTS.get(parts.scheme.partition("+")[0])
    except ValueError as error:
        raise UserError(f"The tracking URI {redact(uri)} is not valid.") from error
    try:
        if parts.scheme in ("http", "https"):
            import requests

            with suppress(requests.exceptions.SSLError):  # it is up; MLflow has its own TLS keys
                if requests.get(f"{uri.rstrip('/')}/health", timeout=(2, 3)).status_code > 501:
                    raise ConnectionError
        elif parts.hostname and port:
            socket.create_connection((parts.hostname, port), timeout=4).close()
    except OSError:
        raise Failure(
            f"The tracking server at {redact(uri)} does not answer. Start it, or unset "
            "tracking.uri and MLFLOW_TRACKING_URI to log to mlflow.db in this folder."
        ) from None
