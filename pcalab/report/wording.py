"""A figure in its run's language. Its name stays English, and so do the user's own names."""

from dataclasses import replace
from typing import Any

from ..base.translation import as_paragraph, sentences_of, translate
from ..evaluation.space import Space
from ..results.record import Record

AXES = ("x_title", "y_title", "z_title")


def translated(figure: dict[str, Any], record: Record) -> dict[str, Any]:
    def say(text: str) -> str:
        return translate(text, record.language)

    axes = {key: figure[key] for key in AXES if figure.get(key)}
    words: dict[str, Any] = {
        "title": say(figure["title"]),
        "caption": as_paragraph(sentences_of(figure["caption"]), record.language),
        **{key: say(text) for key, text in axes.items() if not _is_theirs(key, axes, record)},
    }
    if "marks" in figure:
        words["marks"] = {say(name): at for name, at in figure["marks"].items()}
    if "series" in figure:  # points are named by the user's classes
        words["series"] = [
            one if one["style"] in ("points", "names") else one | {"name": say(one["name"])}
            for one in figure["series"]
        ]
    return figure | words


def titled(space: Space, language: str) -> Space:
    """With the components past k marked in their titles."""
    mark = translate("not kept", language)
    further = [f"{title.removesuffix(')')}, {mark})" for title in space.titles[space.k :]]
    return replace(space, titles=[*space.titles[: space.k], *further])


def _is_theirs(key: str, axes: dict[str, str], record: Record) -> bool:
    """Two features are drawn against each other, or the features' names give the axis its own."""
    if len(axes) > 1 and all(text in record.features for text in axes.values()):
        return True
    weights = record.space and record.space.weights
    is_order = key == "x_title" and weights and weights.axis == axes[key]
    return bool(is_order and all(axes[key] in name for name in record.features))
