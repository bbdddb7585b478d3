"""Apply a saved model to new rows. MODEL is a model.npz, a run's folder or id, or a URI."""

import argparse
from pathlib import Path
from typing import Any

from ..base.errors import UserError, plural, warn
from ..config.request import add_plugin_flag
from .helpers.logged import add_words

SUFFIXES = (".csv", ".parquet", ".npy")


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "MODEL DATA [data.KEY=value]")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="csv, parquet or npy"
    )
    parser.add_argument("--reconstruct", action="store_true", help="write rows, not scores")
    parser.add_argument("--distances", action="store_true", help="add t2, q and within_limits")
    parser.add_argument("--predict", action="store_true", help="add the predicted target")
    parser.add_argument("--arm", help="predict by pca (the default), pls or raw")
    add_plugin_flag(parser)


def main(given: argparse.Namespace) -> int:
    import numpy as np

    from ..base.resources import using
    from ..evaluation import drift
    from ..lab.applying import on_usable_rows, read_for
    from ..lab.rowfile import suggest_format, write_rows
    from .helpers.saved import read_inputs
    from .helpers.terminal import Terminal

    terminal = Terminal()
    model, (path,), options, memory = read_inputs(given, "DATA", suffixes=SUFFIXES)
    if given.distances and not model.limits:
        raise UserError(
            "This model has no limits for --distances. Refit it with outliers, as in "
            'pcalab run DATA k=5 "evaluate=[variance,outliers]".'
        )
    limited = [name for name in ("t2", "q") if name in model.limits and given.distances]
    names = list(model.features if given.reconstruct else model.score_names)
    predictor, outside, sums = None, [], []

    def measured(prepared: Any) -> Any:
        scores = model.project(prepared)
        found = [model.restore(scores) if given.reconstruct else model.whitened(scores)]
        if predictor:
            found.append(model.predicted(prepared, predictor))
        return np.column_stack([*found, *(model.distances(prepared) if limited else ())])

    def columns(block: Any) -> list[Any]:
        table, prepared = on_usable_rows(model, measured, block)
        if not limited:
            return list(table.T)
        within, known = drift.within_limits(model, table[:, -2:]), ~np.isnan(table[:, -1])
        if known.any():
            sums.append(drift.power_sums(model, prepared))
        outside.append(int(np.sum(known & ~within)))
        return [*table.T[: len(names) + len(limited)], np.where(known, within, np.array(None))]

    with using(memory=memory), terminal.working():
        if given.predict or given.arm:
            predictor = model.predictor(given.arm or "pca")
            names.append("predicted")
        data = read_for(model, path, options)
        if given.reconstruct and "original" not in model.units:
            warn(f"The preprocessing has no inverse, so the rows are in {model.units}.")
        suggest_format(given.output.suffix, len(data) * len(names), "give -o such a suffix")
        write_rows(
            given.output,
            data,
            [*names, *limited, "within_limits"] if limited else names,
            columns,
            dense=bool(limited or model.method),
        )
    flagged = f"; {sum(outside):,} lie outside the model's limits" if limited else ""
    terminal.line(f"Wrote {plural(len(data), 'row')} to {given.output}{flagged}.")
    if sums:
        terminal.line(drift.verdict(model, np.sum(sums, axis=0), sum(outside)))
    return 0
