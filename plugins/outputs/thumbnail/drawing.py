"""A run in one small picture, for MLflow: the shares of variance beside the scores.

It is filled in by hand in a few milliseconds. Matplotlib would double the time of a sweep's job.
"""

from functools import partial
from pathlib import Path

import numpy as np

from pcalab.api import Message
from pcalab.api.outputs import Points, Record, comparison, in_strips, total_in_words, translate

from ...library.figures.gallery import titled
from ...library.figures.palette import COLOURS, shortened
from ...library.figures.templates import template

MOST_BARS, MOST_DOTS = 10, 1000
CAUTION = Message("thumbnail.supervised", "Fitted to the outcomes: even noise would separate")


def thumbnail(record: Record) -> str:
    shares, space = np.array(record.explained_variance_ratio), record.space
    say = partial(translate, language=record.language)
    total = total_in_words(record)
    kept = "Of {total}, k = {k} keeps {share:.1%}"
    facts = [say(Message("thumbnail.kept", kept, total=total, k=record.k, share=shares.sum()))]
    facts += [
        f"{name} {comparison.rounded(record.metrics[name], metric)}"
        for name, metric in record.declared.items()
        if metric.headline
    ]
    step = 260 // max(5, len(shares := shares[:MOST_BARS]))
    bars = [
        {"x": step * i, "width": step - 3, "height": round(240 * share / shares.max(), 1)}
        | {"share": f"{100 * share:.1f}"}
        for i, share in enumerate(shares)
    ]
    return template(Path(__file__).with_name("summary.svg")).render(
        heading=shortened(f"{record.data_name}: {record.name}", 75),
        subheading=shortened("; ".join(facts), 105),
        caution=say(CAUTION),
        bars=bars,
        bars_title=shortened(
            say(Message("thumbnail.share", "Share of {total} (%)", total=total)), 48
        ),
        colours=COLOURS,
        groups=_groups(space.points) if space and space.points else [],
        titles=[*titled(space, record.language).titles, ""] if space else [],
        supervised=bool(space and space.supervised),
        dot=6 if record.n_samples < 300 else 3.5,
    )


def _groups(points: Points) -> list[tuple[str, str]]:
    """Each class's name, and a path of its dots. With one component, each class has a strip."""
    column = points.columns.get(points.colour, {})
    codes = np.array(column.get("codes", np.zeros(len(points.names))))
    places = np.column_stack([points.scores, in_strips(codes)])[:, :2]
    shares = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-300)
    pixels = np.round([8, 262] + shares * [274, -254]).astype(int)
    shown = np.random.default_rng(0).permutation(len(places))[:MOST_DOTS]
    return [
        (shortened(name, 14), "".join(f"M{x} {y}h.1" for x, y in own.tolist()))
        for i, name in enumerate(column.get("levels", [""]))
        for own in [pixels[shown[codes[shown] == i]]]
    ]
