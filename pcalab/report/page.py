"""One self-contained HTML page, from a run's record or a sweep's."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from ..base.names import title
from ..base.text import encodable
from ..base.translation import translate
from ..evaluation.ordering import FEW
from ..evaluation.space import Space
from ..results.comparison import as_override
from ..results.record import Record, Section
from ..results.shares import is_recovered
from ..results.summary import all_variance_rows, findings_by_title, variance_header
from . import palette
from .gallery import OVERVIEW, sections_of
from .plotly import DRAWERS, FRAME, SYMBOLS, SYMBOLS_3D, to_plotly
from .templates import asset, template
from .wording import titled

SCRIPTS = "names heatmaps charts space views row search address explorer features".split()


def run_page(record: Record) -> str:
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
        details={name: _rows(values) for name, values in details.items()},
    )


def variance_table(record: Record) -> dict[str, Any] | None:
    if not record.explained_variance_ratio:
        return None
    header = ["Eigenvalue" if x == "Variance" else x for x in variance_header(record)]
    return {
        "title": "Variance recovered" if is_recovered(record) else "Eigenvalues",
        "header": header,
        "rows": all_variance_rows(record),
    }


def _rows(values: Any) -> list[tuple[str, str]]:
    return [
        (key, f"{x:.6g}" if isinstance(x, float) else as_override(x)) for key, x in values.items()
    ]


def render(
    sections: Sequence[Section], space: Space | None, language: str = "en", **content: Any
) -> str:
    figures = [figure for section in sections for figure in section.figures]
    data = {
        "plots": [to_plotly(x) for x in figures if x["kind"] in DRAWERS],
        "space": space and titled(space, language).plain(),
        "look": {
            "colours": palette.COLOURS,
            "symbols": SYMBOLS,
            "symbols3d": SYMBOLS_3D,
            "strips": translate("none: strips", language),
            "notKept": translate("not kept", language),
            "ink": palette.INK,
            "faint": palette.FAINT,
            "frame": FRAME,
            "mostNames": palette.MOST_NAMES,
            "mostArrows": palette.MOST_ARROWS,
        },
    }
    # `<` is escaped so that no text can close the script element.
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
    from plotly.offline import get_plotlyjs

    weights = space and space.weights
    return template("page.html").render(
        sections=[
            {
                "title": title(one.name),
                "findings": one.findings,
                "figures": one.figures,
                "has_space": one.name == OVERVIEW,
            }
            for one in sections
        ],
        are_correlations=bool(weights and weights.are_correlations),
        many_features=bool(weights and weights.total > FEW),
        say=partial(translate, language=language),
        data=encodable(text),
        library=get_plotlyjs(),
        style=asset("page.css"),
        script="\n".join(asset(f"{name}.js") for name in SCRIPTS),
        **content,
    )
