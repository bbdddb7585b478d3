"""A sweep's report: its answer, its runs, its curves, and the chosen run's own figures."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from pcalab.api import Failure, Results, UserError, listing
from pcalab.api.outputs import (
    Record,
    alike,
    answer,
    comparison,
    named_apart,
    runs_of,
    tabulation,
    winners,
)
from pcalab.api.tracking import run_page, ui_address

from ...library.figures.gallery import sections_of
from ...library.figures.sweep_plots import curves
from .page import render, variance_table


def sweep_page(results: Results) -> str:
    """Return the HTML of a sweep's report."""
    records = results.records
    done, best = [record for record in records if not record.failed], winners(records)
    notes = [warning for record in done for warning in record.warnings]
    failures = [f"Failed: {record.error}" for record in records if record.failed]
    data = listing(dict.fromkeys(filter(None, (x.data_name for x in named_apart(records)))), 4)
    keys = comparison.varied_keys(records)
    varied = ", ".join([key for key in keys if key in records[0].varied] or keys) or "one setting"
    computed = [record for record in done if record.k]
    chosen = (
        _with_figures(runs_of(best[0][0])[0] if best else computed[-1], results)
        if computed
        else None
    )
    own = sections_of(chosen) if chosen else []
    count = f"{len(done):,} of {len(records):,} runs finished."
    if deleted := comparison.deleted_runs(records):
        count = f"{len(done):,} of {len(records) + deleted:,} runs are shown; {deleted:,} deleted."
    return render(
        [curves(records), *own],
        chosen.space if chosen else None,
        records[0].language,
        heading=f"Sweep of {data} over {varied}" if data else f"Sweep over {varied}",
        subheading=f"{count} {records[0].sweep or ''}",
        findings=[
            ("Answer", answer(records)),
            ("Read", chosen.read if chosen and len({x.fingerprint for x in done}) == 1 else []),
        ],
        warnings=list(dict.fromkeys(failures + notes))[:20],
        variances=chosen and variance_table(chosen),
        runs=_runs(records, best, partial(run_page, ui_address(results[0].tracking_uri or ""))),
        chosen=chosen and _introduction(chosen, records, best),
    )


def _with_figures(record: Record, results: Results) -> Record:
    """Return the job's whole record, or the record without figures if its files are gone."""
    with suppress(UserError, Failure):
        return next(result.record for result in results if result["run_id"] == record.run_id)
    return record


def _introduction(
    chosen: Record, records: Sequence[Record], best: Sequence[Sequence[Record]]
) -> dict[str, Any]:
    which = "The last run"
    if best:
        which = "One of the tied runs" if best[0][1:] else "The best run"
        which = "The first seed of a best setting" if runs_of(best[0][0])[1:] else which
    compared = comparison.settings(records)
    if len({one.fingerprint for one in compared if not one.failed}) > 1 and best:
        which += f" on {best[0][0].data_name}"
    elif best and any(alike(records, name)[1:] for name in comparison.judged_metrics(records)):
        which += " among those like it"
    return {
        "title": f"{which}: {comparison.run_in_words(chosen, compared)}",
        "findings": [line for one in chosen.sections if not one.figures for line in one.findings],
    }


def _runs(
    records: Sequence[Record], best: Sequence[Sequence[Record]], link: Callable[[Record], str]
) -> dict[str, Any]:
    header, *cells = tabulation.as_text(tabulation.table(records), records)
    marks = {run.run_id: "tied for best" if tied[1:] else "best" for tied in best for run in tied}
    rows = [
        {"cells": own, "link": record.run_id and link(record), "mark": marks.get(record.run_id, "")}
        for record, own in zip(comparison.settings(records), cells, strict=True)
    ]
    notes = [
        "A run's id leads to its page in MLflow. If that does not open, `pcalab ui ID` in the "
        "folder of the runs starts MLflow on it."
    ]
    if any(cell.endswith("*") for own in cells for cell in own):
        notes.append(tabulation.CACHED)
    notes += tabulation.unit_notes(records)
    return {"header": header, "rows": rows, "notes": notes}
