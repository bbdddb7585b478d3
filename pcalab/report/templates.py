"""The files in assets/. A template escapes all that is put into it."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, Template


def asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


@cache
def template(name: str) -> Template:
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(asset(name))
