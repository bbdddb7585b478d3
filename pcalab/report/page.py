"""One self-contained HTML page, from a run's record or a sweep's."""

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment
from plotly.offline import get_plotlyjs

from ..base.names import title
from ..results.comparison import as_override
from ..results.record import Record, Section
from ..results.summary import findings_by_title
from .plotly import to_plotly


def run_page(record: Record) -> str:
    sections = [section for section in record.sections if section.figures]
    scores = Section("scores and loadings", [], record.overview)
    details = {"Metrics": record.metrics, "Settings": record.params, "Versions": record.versions}
    return render(
        heading=f"PCA of {record.data_name}",
        subheading=f"Run {record.run_id}: {record.name}",
        findings=[
            *findings_by_title(record),
            ("Read", record.read),
            ("Done", record.done),
            ("Methods", [record.methods] if record.methods else []),
        ],
        warnings=record.warnings,
        sections=[*sections[:1], scores, *sections[1:]],
        details={name: _rows(values) for name, values in details.items()},
    )


def _rows(values: Any) -> list[tuple[str, str]]:
    return [
        (key, f"{x:.6g}" if isinstance(x, float) else as_override(x)) for key, x in values.items()
    ]


def render(sections: Sequence[Section], **content: Any) -> str:
    drawn = [x for section in sections for x in section.figures if x["kind"] != "pictures"]
    # `<` is escaped so that no text can close the script element.
    plots = json.dumps([to_plotly(figure) for figure in drawn], separators=(",", ":"))
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    page = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(template)
    shown = [{"title": title(one.name), "figures": one.figures} for one in sections if one.figures]
    return page.render(
        sections=shown, plots=plots.replace("<", "\\u003c"), library=get_plotlyjs(), **content
    )
