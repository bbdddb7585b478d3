"""Build a report as one HTML page that needs no other file and no network."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pcalab.api import Message
from pcalab.api.outputs import (
    FEW,
    Record,
    Section,
    Space,
    all_variance_rows,
    comparison,
    encodable,
    findings_by_title,
    is_recovered,
    section_title,
    translate,
    variance_header,
)

from ...library.figures import palette
from ...library.figures.gallery import NOT_KEPT, OVERVIEW, mark_unkept, sections_of
from ...library.figures.templates import template
from .plotly import BASE_LAYOUT, CONVERTERS, SYMBOLS, SYMBOLS_3D, to_plotly

ASSETS = Path(__file__).with_name("assets")
WORDS = {
    "zoom_out": Message("report.zoom_out", "Zoom out"),
    "pick_a_row": Message(
        "report.pick_a_row",
        "Click or tap a row to see the features that place it there. Empty space or Escape "
        "unselects it.",
    ),
    "rotate": Message("report.rotate", "Drag or swipe sideways to rotate."),
    "all_correlations": Message("report.all_correlations", "Every feature's correlation"),
    "all_weights": Message("report.all_weights", "Every feature's weight"),
}
SCRIPTS = "names heatmaps charts space views row search address explorer features".split()


def run_page(record: Record) -> str:
    """Return the HTML of a run's report."""
    details = {"Metrics": record.metrics, "Settings": record.params, "Versions": record.versions}
    method = record.params.get("method", "pca")
    analysis = record.analysis or ("PCA" if method == "pca" else method)
    return render(
        sections_of(record),
        record.space,
        record.language,
        heading=f"{analysis} of {record.data_name}",
        subheading=f"Run {record.run_id}: {record.name}",
        findings=[
            *findings_by_title(record),
            ("Read", record.read),
            ("Done", record.done),
            ("Methods", [record.methods] if record.methods else []),
        ],
        warnings=record.warnings,
        variances=variance_table(record),
        details={name: _detail_rows(values) for name, values in details.items()},
    )


def variance_table(record: Record) -> dict[str, Any] | None:
    """Return the title, header and rows of the table of variances, if the record has variances."""
    if not record.explained_variance_ratio:
        return None
    if is_recovered(record):
        heading = Message("report.recovered", "Variance recovered")
    elif record.common_factors:
        heading = Message("report.explained", "Variance explained")
    else:
        heading = Message("report.eigenvalues", "Eigenvalues")
    header = variance_header(record, as_eigenvalues=True)
    return {"title": heading, "header": header, "rows": all_variance_rows(record)}


def _detail_rows(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (key, f"{value:.6g}" if isinstance(value, float) else comparison.as_override(value))
        for key, value in values.items()
    ]


def render(sections: Sequence[Section], space: Space | None, language: str, **content: Any) -> str:
    """Fill in assets/page.html. `content` holds the template's other variables."""
    from plotly.offline import get_plotlyjs

    weights = space and space.weights
    return template(ASSETS / "page.html").render(
        sections=sections,
        section_title=section_title,
        overview=OVERVIEW,
        are_correlations=bool(weights and weights.are_correlations),
        many_features=bool(weights and weights.total > FEW),
        translate=partial(translate, language=language),
        words=WORDS,
        data=_script_data(sections, space, language),
        library=get_plotlyjs(),
        style=(ASSETS / "page.css").read_text("utf-8"),
        script="\n".join((ASSETS / f"{name}.js").read_text("utf-8") for name in SCRIPTS),
        **content,
    )


def _script_data(sections: Sequence[Section], space: Space | None, language: str) -> str:
    """Return the JSON from which the page's script draws the figures."""
    figures = [figure for section in sections for figure in section.figures]
    data = {
        "plots": [to_plotly(figure) for figure in figures if figure["kind"] in CONVERTERS],
        "space": space and mark_unkept(space, language).plain(),
        "look": {
            "colours": palette.COLOURS,
            "symbols": SYMBOLS,
            "symbols3d": SYMBOLS_3D,
            "strips": translate(Message("report.strips", "none: strips"), language),
            "notKept": translate(NOT_KEPT, language),
            "ink": palette.INK,
            "faint": palette.FAINT,
            "frame": BASE_LAYOUT,
            "mostNames": palette.MOST_NAMES,
            "mostArrows": palette.MOST_ARROWS,
        },
    }
    # `<` is escaped so that no text can close the script element.
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
    return encodable(text)
