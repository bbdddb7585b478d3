"""Hydra writes configs and overrides into files and folder names, so secrets travel beside them.

A secret waits in an environment variable, which a launcher's workers inherit, and the config
holds only a reference to it.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..base.passwords import each_text, replace_secrets

PREFIX = "PCALAB_SECRET_"
_INTERPOLATION = re.compile(r"(?<!\\)\$\{[\w.]+(:.*)?\}")
_variables: dict[str, str] = {}  # a name is never reused, since a launcher's workers may be


def hide(value: Any) -> Any:
    """A plain config value, with a reference in place of each secret."""
    return each_text(value, lambda text: replace_secrets(text, _reference))


@contextmanager
def hiding() -> Iterator[None]:
    """The references that are made inside hold until the end, and leave no variable behind."""
    before = set(os.environ)
    try:
        yield
    finally:
        for name in set(_variables.values()) - before:
            os.environ.pop(name, None)


def _reference(secret: str) -> str:
    if not secret or _INTERPOLATION.search(secret):
        return secret
    name = _variables.setdefault(secret, f"{PREFIX}{len(_variables)}")
    os.environ[name] = secret.replace("\\${", "${")
    return f"${{oc.env:{name}}}"
