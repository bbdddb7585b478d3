"""Make a user's text safe to write. Names keep their own characters until they are written."""

import re
from typing import Any

# Control codes other than the newline, halves of UTF-16 pairs, and the two that XML forbids.
_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """With a space for each character that would steer a terminal, or break XML or a font."""
    return _UNPRINTABLE.sub(" ", text)


def all_printable(value: Any) -> Any:
    """`printable` for text, also inside lists and dicts. Keys and other values stay as they are."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, list):
        return [all_printable(item) for item in value]
    if isinstance(value, dict):
        return {key: all_printable(item) for key, item in value.items()}
    return value


def encodable(text: str) -> str:
    """With `?` for each lone surrogate, which UTF-8 cannot hold. For data, which keeps the rest.

    Python makes them of the bytes in a file's name that it cannot decode.
    """
    return text if text.isascii() else text.encode(errors="replace").decode()
