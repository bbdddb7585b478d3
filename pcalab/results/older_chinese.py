"""The migration of runs with `language=zh` that were stored before messages had ids.

Those runs hold English figures and sheets, which their release translated each time that it drew
them. older_chinese.toml has that release's translations, and never changes.
"""

import re
import tomllib
from collections.abc import Container
from functools import cache, partial
from pathlib import Path
from typing import Any

_FIELD = re.compile(r"\\\{(\w+)\\\}")  # in a pattern that was escaped
_TRANSLATED_FIELDS = ("what", "method", "how", "rotation", "total", "measure")


def figures_in(stored: dict[str, Any]) -> list[dict[str, Any]]:
    """Return all the figures in the content of a result.json."""
    sections = stored.get("sections", ())
    return [*stored.get("overview", ()), *(x for section in sections for x in section["figures"])]


def translate_older_record(stored: dict[str, Any]) -> None:
    """Translate the figures and sheets in the content of a result.json."""
    say = partial(_in_chinese, kept=set(stored.get("features", ())))
    for figure in figures_in(stored):
        for key in figure.keys() & {"title", "x_title", "y_title", "z_title"}:
            figure[key] = say(figure[key])
        figure["caption"] = _paragraph(figure["caption"])
        if "marks" in figure:
            figure["marks"] = {say(name): place for name, place in figure["marks"].items()}
        for series in figure.get("series", ()):
            if series["style"] not in ("points", "names"):  # those have the user's class names
                series["name"] = say(series["name"])
    for sheet in stored.get("sheets", ()):
        sheet["title"] = _in_chinese(sheet["title"])
        sheet["headings"] = {key: _in_chinese(text) for key, text in sheet["headings"].items()}
        sheet["added"] = {_in_chinese(text): cells for text, cells in sheet["added"].items()}
        sheet["note"] = _paragraph(sheet["note"])
    weights = (stored.get("space") or {}).get("weights")
    if weights and not any(weights["axis"] in name for name in stored["features"]):
        weights["axis"] = _in_chinese(weights["axis"])


def _paragraph(text: str) -> str:
    sentences = re.split(r"(?<=\.) (?=[A-Z])", text)
    return " ".join(map(_in_chinese, sentences)).replace("。 ", "。")


def _in_chinese(text: str, kept: Container[str] = ()) -> str:
    for pattern, chinese in () if text in kept else _patterns():
        if match := pattern.fullmatch(text):
            fields = match.groupdict()
            for name in fields.keys() & _TRANSLATED_FIELDS:
                fields[name] = _in_chinese(fields[name])
            return chinese.format_map(fields)
    return text


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    """Return the table's entries. The file lists the more specific entries first."""
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    escaped = (re.escape(english).replace(re.escape("(s)"), "s?") for english in table)
    patterns = (re.compile(_FIELD.sub(r"(?P<\1>.+?)", text)) for text in escaped)
    return list(zip(patterns, table.values(), strict=True))
