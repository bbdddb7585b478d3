"""One self-contained HTML page, from a run's record or a sweep's."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jinja2 import Environment

from ..base.names import title
from ..results.comparison import as_override
from ..results.record import Record
from .plotly import to_plotly

Section = Mapping[str, Any]  # a name, findings, and figures as plain data


def run_page(record: Record) -> str:
    sections = [section for section in record["sections"] if section["figures"]]
    scores = {"name": "scores and loadings", "figures": record["overview"]}
    findings = [(title(section["name"]), section["findings"]) for section in record["sections"]]
    tables = {
        name: [
            [key, f"{x:.6g}" if isinstance(x, float) else as_override(x)]
            for key, x in values.items()
        ]
        for name, values in (
            ("Metrics", record["metrics"]),
            ("Settings", record["params"]),
            ("Versions", record["versions"]),
        )
    }
    return render(
        heading=f"PCA of {record['data_name']}",
        subheading=f"Run {record['run_id']}: {record['name']}",
        findings=[*findings, ("Read", record["read"]), ("Done", record["done"])],
        warnings=record["warnings"],
        sections=[*sections[:1], scores, *sections[1:]],
        details=tables,
    )


def render(sections: Sequence[Section], **content: Any) -> str:
    drawn = [x for section in sections for x in section["figures"] if x["kind"] != "pictures"]
    # `<` is escaped so that no text can close the script element.
    plots = json.dumps([to_plotly(figure) for figure in drawn], separators=(",", ":"))
    template = files(__package__).joinpath("page.html").read_text("utf-8")
    page = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(template)
    shown = [
        {**section, "title": title(section["name"])} for section in sections if section["figures"]
    ]
    return page.render(
        sections=shown, plots=plots.replace("<", "\\u003c"), library=_library(), **content
    )


def _library() -> str:
    """Plotly's script, read without importing its Python package, which is slow to load."""
    spec: Any = find_spec("plotly")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")
