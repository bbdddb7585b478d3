"""English words in another language, from the gettext catalogue LANGUAGE.po beside this file.

Text is translated after it is written, so a plugin needs no call of its own. The catalogue's
first lines say how an entry stands for a text with names or numbers in it.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Literal

Language = Literal["en", "zh"]
_PLACEHOLDER = re.compile(r"\{(\w+)(?::(number|words))?\}")


def translate(text: str, language: str) -> str:
    """What the catalogue lacks stays as it is."""
    if language == "en":
        return text
    entries = _entries(language)
    if text in entries:
        return entries[text]
    for pattern, english in _patterns(language):
        if found := pattern.fullmatch(text):
            parts = {
                name: translate(found[name], language) if kind == "words" else found[name]
                for name, kind in _PLACEHOLDER.findall(english)
            }
            return entries[english].format(**parts)
    return text


def as_paragraph(sentences: Iterable[str], language: str) -> str:
    """Each is translated alone. No space follows a Chinese full stop."""
    said = (translate(sentence, language) for sentence in sentences)
    return "".join(one if one.endswith("。") else f"{one} " for one in said).strip()


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z])", text) if text else []


@cache
def _entries(language: str) -> dict[str, str]:
    import polib

    catalogue = polib.pofile(files(__package__).joinpath(f"{language}.po").read_text("utf-8"))
    return {entry.msgid: entry.msgstr for entry in catalogue.translated_entries()}


@cache
def _patterns(language: str) -> list[tuple[re.Pattern[str], str]]:
    """The entries with placeholders. The one with the most words of its own is tried first."""
    open_ended = [english for english in _entries(language) if _PLACEHOLDER.search(english)]
    open_ended.sort(key=lambda english: -len(_PLACEHOLDER.sub("", english)))
    return [(_pattern(english), english) for english in open_ended]


def _pattern(english: str) -> re.Pattern[str]:
    def literal(words: str) -> str:
        return re.escape(words).replace(re.escape("(s)"), "s?")

    pattern, start = "", 0
    for found in _PLACEHOLDER.finditer(english):
        content = r"-?\d[\d,.e+-]*%?" if found[2] == "number" else ".+?"
        pattern += f"{literal(english[start : found.start()])}(?P<{found[1]}>{content})"
        start = found.end()
    return re.compile(pattern + literal(english[start:]), re.DOTALL)
