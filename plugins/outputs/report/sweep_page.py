"""Build a sweep's report from its answer, its runs, its plots and the figures of one run."""

from collections.abc import Sequence
from contextlib import suppress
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

MOST_WARNINGS = 20
Winners = Sequence[Sequence[Record]]  # the tied best settings of each set of comparable runs


def sweep_page(results: Results) -> str:
    """Return the HTML of a sweep's report."""
    records = results.records
    finished = [record for record in records if not record.failed]
    best = winners(records)
    chosen = _run_to_show(results, best)
    has_one_data_set = len({record.fingerprint for record in finished}) == 1
    return render(
        [curves(records), *(sections_of(chosen) if chosen else [])],
        chosen.space if chosen else None,
        records[0].language,
        heading=_heading(records),
        subheading=f"{_run_count(records, len(finished))} {records[0].sweep or ''}",
        findings=[
            ("Answer", answer(records)),
            ("Read", chosen.read if chosen and has_one_data_set else []),
        ],
        warnings=_warnings(records),
        variances=chosen and variance_table(chosen),
        runs=_table_of_runs(records, best, ui_address(results[0].tracking_uri or "")),
        chosen=chosen and _introduction(chosen, records, best),
    )


def _heading(records: Sequence[Record]) -> str:
    names = dict.fromkeys(record.data_name for record in named_apart(records) if record.data_name)
    keys = comparison.varied_keys(records)
    swept_keys = [key for key in keys if key in records[0].varied]
    varied = ", ".join(swept_keys or keys) or "one setting"
    return f"Sweep of {listing(names, 4)} over {varied}" if names else f"Sweep over {varied}"


def _run_count(records: Sequence[Record], finished: int) -> str:
    if deleted := comparison.deleted_runs(records):
        return f"{finished:,} of {len(records) + deleted:,} runs are shown; {deleted:,} deleted."
    return f"{finished:,} of {len(records):,} runs finished."


def _warnings(records: Sequence[Record]) -> list[str]:
    failures = [f"Failed: {record.error}" for record in records if record.failed]
    warnings = [text for record in records if not record.failed for text in record.warnings]
    return list(dict.fromkeys(failures + warnings))[:MOST_WARNINGS]


def _run_to_show(results: Results, best: Winners) -> Record | None:
    """Return the best run, or else the last fitted run. It has no figures if its files are gone."""
    fitted = [record for record in results.records if record.k and not record.failed]
    if not fitted:
        return None
    record = runs_of(best[0][0])[0] if best else fitted[-1]
    with suppress(UserError, Failure):
        return next(result.record for result in results if result["run_id"] == record.run_id)
    return record


def _introduction(chosen: Record, records: Sequence[Record], best: Winners) -> dict[str, Any]:
    """Return the title above the chosen run's figures, and the findings that have no figure."""
    which = _describe_winner(records, best[0]) if best else "The last run"
    without_figures = [section for section in chosen.sections if not section.figures]
    return {
        "title": f"{which}: {comparison.run_in_words(chosen, comparison.settings(records))}",
        "findings": [line for section in without_figures for line in section.findings],
    }


def _describe_winner(records: Sequence[Record], tied: Sequence[Record]) -> str:
    if len(runs_of(tied[0])) > 1:
        which = "The first seed of a best setting"
    else:
        which = "One of the tied runs" if len(tied) > 1 else "The best run"
    settings = comparison.settings(records)
    if len({setting.fingerprint for setting in settings if not setting.failed}) > 1:
        return f"{which} on {tied[0].data_name}"
    if any(len(alike(records, name)) > 1 for name in comparison.judged_metrics(records)):
        return f"{which} among those like it"
    return which


def _table_of_runs(records: Sequence[Record], best: Winners, address: str) -> dict[str, Any]:
    """Return the table, in which each run links to its page in the MLflow UI at `address`."""
    header, *body = tabulation.as_text(tabulation.table(records), records)
    marks = {
        run.run_id: "tied for best" if len(tied) > 1 else "best" for tied in best for run in tied
    }
    rows = [
        {
            "cells": cells,
            "link": record.run_id and run_page(address, record),
            "mark": marks.get(record.run_id, ""),
        }
        for record, cells in zip(comparison.settings(records), body, strict=True)
    ]
    notes = [
        "A run's id leads to its page in MLflow. If that does not open, `pcalab ui ID` in the "
        "folder of the runs starts MLflow on it."
    ]
    if any(cell.endswith("*") for cells in body for cell in cells):
        notes.append(tabulation.CACHED)
    notes += tabulation.unit_notes(records)
    return {"header": header, "rows": rows, "notes": notes}
