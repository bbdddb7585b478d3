"""The files in assets/. A template cleans and escapes all that is put into it."""

from functools import cache
from importlib.resources import files
from typing import Any

from ..base.text import printable


def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


@cache
def template(name: str) -> Any:
    from jinja2 import Environment

    environment = Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_cleaned
    )
    return environment.from_string(asset(name))


def _cleaned(value: Any) -> Any:
    """What is marked as safe, such as a script, stays as it is."""
    is_plain_text = isinstance(value, str) and not hasattr(value, "__html__")
    return printable(value) if is_plain_text else value
