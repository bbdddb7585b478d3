"""The look that all figures share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# Okabe and Ito's colours, which colour-blind readers can tell apart; symbols multiply them.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999"]
INK, FAINT = "#333333", "#999999"
GREYS = ["#555555", "#8c8c8c", "#bbbbbb"]
DIVERGING = ["#2166AC", "#F7F7F7", "#B35806"]
MOST_NAMES = 70  # on one plot
LONGEST_LABEL = 44  # in a legend
MOST_ARROWS = 10  # in a biplot


def shortened(value: object, most: int) -> str:
    text = str(value)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def is_whole(values: Iterable[Any]) -> bool:
    """Counts and years get no ticks between them."""
    return all(isinstance(x, int | float) and x % 1 == 0 for x in values)


def is_dotted(series: Mapping[str, Any]) -> bool:
    """Measured points get marks. Two points without names are only the ends of a guide."""
    count = len(series["x"])
    if series["text"] is not None and series["style"] in ("line", "dashes"):
        return count < 40
    return count == 1 or series["style"] == "line" and 2 < count < 40


def look_of(series: Mapping[str, Any], place: int, marks: Sequence[str]) -> tuple[str, str]:
    """A series' mark and colour: by its place in the plot, unless it brings a `look` of its own.

    A look is a number, the same in every plot of a sweep. Those below zero are grey.
    """
    if (look := series.get("look")) is None:
        return marks[place // len(COLOURS) % len(marks)], COLOURS[place % len(COLOURS)]
    if look < 0:
        return marks[look % len(marks)], GREYS[(-look - 1) % len(GREYS)]
    turn, colour = divmod(look, len(COLOURS))
    return marks[(colour + turn) % len(marks)], COLOURS[colour]


def named_series(figure: Mapping[str, Any]) -> set[str]:
    """Points that share their name with a series of names, as means do, get larger marks."""
    return {one["name"] for one in figure["series"] if one["style"] == "names"} - {""}


def bar_format(figure: Mapping[str, Any]) -> str:
    largest = max((abs(x or 0) for one in figure["series"] for x in one["x"]), default=0)
    return ".3f" if 0.01 <= largest < 10 else ".3g"


def cell_format(values: list[list[float | None]]) -> str:
    """How a heat map writes its numbers; empty if it has no room for them."""
    if len(values) > 30 or len(values[0]) > 10:
        return ""
    return ".2f" if 0.1 <= max(abs(x or 0) for row in values for x in row) < 10 else ".2g"
