"""Find the rows or images of DATA nearest to each one in QUERY, by the model's scores."""

import argparse
import json
from typing import Any

from ..base.errors import UserError
from ..base.remote import locate
from ..config.request import add_plugin_flag
from .store_arguments import add_words


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "MODEL DATA QUERY [data.KEY=value]")
    parser.add_argument(
        "-n", "--top", type=int, default=5, metavar="N", help="matches for each query"
    )
    choices = ["euclidean", "cosine", "inner_product"]
    parser.add_argument("--distance", choices=choices, default="euclidean")
    parser.add_argument("--json", action="store_true", help="print one JSON object per query")
    parser.add_argument("-o", "--output", type=locate, metavar="OUT.csv", help="write the matches")
    add_plugin_flag(parser)


def main(given: argparse.Namespace) -> int:
    import numpy as np

    from ..base.files import write_csv
    from ..base.resources import require, using
    from ..evaluation.neighbours import nearest
    from ..lab.applying.reading import read_for
    from ..registry.host import host_for
    from .model_arguments import read_inputs
    from .terminal import Terminal

    terminal = Terminal()
    if given.top < 1:
        raise UserError("--top must be at least 1.")
    model, paths, options, memory = read_inputs(given, "DATA", "QUERY")
    with using(memory=memory), terminal.working():
        host = host_for(given.plugin)
        data = read_for(model.inputs, paths[0], options, host)
        options.pop("labels", None)  # they are those of DATA
        queries = read_for(model.inputs, paths[1], options, host)
        each = 16 * len(model.score_names) + 500 * min(given.top, len(data))
        require(len(queries) * each, "Answering these queries", "Split QUERY into parts")
        asked = np.concatenate([model.usable_scores(block) for block in queries.rows])
        scores = (model.usable_scores(block) for block in data.rows)
        found, distances = nearest(asked, scores, given.top, given.distance)

    answers: list[dict[str, Any]] = []
    for i, name in enumerate(queries.row_names(np.arange(len(queries)))):
        real = found[i, np.isfinite(distances[i])]
        matches = [
            {"id": match, "label": _label(data, at), "distance": float(distance)}
            for match, at, distance in zip(data.row_names(real), real, distances[i], strict=False)
        ]
        answers.append({"query": name, "label": _label(queries, i), "matches": matches})
    header = ["query", "query_label", "rank", "match", "label", "distance"]
    rows: list[list[Any]] = [
        [answer["query"], answer["label"], rank, *match.values()]
        for answer in answers
        for rank, match in enumerate(answer["matches"], 1)
    ]
    if given.output:
        write_csv(given.output, header, [list(zip(*rows, strict=True))] if rows else [])
    if given.json:
        terminal.data("".join(json.dumps(answer) + "\n" for answer in answers))
        return 0
    if not given.output:
        shown = [
            [query, str(rank), match, label or "", f"{far:.4g}"]
            for query, _, rank, match, label, far in rows
        ]
        terminal.table(["query", *header[2:]], shown, left=4)
    if data.labels is not None and (known := [a for a in answers if a["label"] and a["matches"]]):
        right = sum(answer["label"] == answer["matches"][0]["label"] for answer in known)
        terminal.line(f"The nearest match has the query's label for {right:,} of {len(known):,}.")
    return 0


def _label(data: Any, row: int) -> str | None:
    return None if data.labels is None else data.labels[row]
