"""`pcalab similar`."""

import argparse
import json
from dataclasses import dataclass
from typing import Any

from pcalab.api import Command, UserError
from pcalab.api.commands import Terminal, add_words, locate, read_model_inputs


@dataclass(frozen=True)
class Similar(Command):
    """Find the nearest rows or images to a query.

    The rows of DATA are compared with each row of QUERY by the model's scores.
    """

    name = "similar"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add_words(parser, "MODEL DATA QUERY [data.KEY=value]")
        parser.add_argument(
            "-n", "--top", type=int, default=5, metavar="N", help="matches for each query"
        )
        choices = ["euclidean", "cosine", "inner_product"]
        parser.add_argument("--distance", choices=choices, default="euclidean")
        parser.add_argument("--json", action="store_true", help="print one JSON object per query")
        parser.add_argument(
            "-o", "--output", type=locate, metavar="OUT.csv", help="write the matches"
        )

    def run(self, arguments: argparse.Namespace) -> int:
        import numpy as np

        from pcalab.api import nearest, require
        from pcalab.api.outputs import write_csv

        terminal = Terminal()
        if arguments.top < 1:
            raise UserError("--top must be at least 1.")
        inputs = read_model_inputs(arguments, "DATA", "QUERY")
        model = inputs.model
        with inputs.within_budget(), terminal.working():
            data = inputs.read(inputs.paths[0])
            inputs.options.pop("labels", None)  # that file has the labels of DATA
            queries = inputs.read(inputs.paths[1])
            each = 16 * len(model.score_names) + 500 * min(arguments.top, len(data))
            require(len(queries) * each, "Answering these queries", "Split QUERY into parts")
            asked = np.concatenate([model.usable_scores(block) for block in queries.rows])
            scores = (model.usable_scores(block) for block in data.rows)
            found, distances = nearest(asked, scores, arguments.top, arguments.distance)

        answers: list[dict[str, Any]] = []
        for i, name in enumerate(queries.row_names(np.arange(len(queries)))):
            real = found[i, np.isfinite(distances[i])]
            matches = [
                {"id": match, "label": _label(data, at), "distance": float(distance)}
                for match, at, distance in zip(
                    data.row_names(real), real, distances[i], strict=False
                )
            ]
            answers.append({"query": name, "label": _label(queries, i), "matches": matches})
        header = ["query", "query_label", "rank", "match", "label", "distance"]
        rows: list[list[Any]] = [
            [answer["query"], answer["label"], rank, *match.values()]
            for answer in answers
            for rank, match in enumerate(answer["matches"], 1)
        ]
        if arguments.output:
            write_csv(arguments.output, header, [list(zip(*rows, strict=True))] if rows else [])
        if arguments.json:
            terminal.data("".join(json.dumps(answer) + "\n" for answer in answers))
            return 0
        if not arguments.output:
            shown = [
                [query, str(rank), match, label or "", f"{far:.4g}"]
                for query, _, rank, match, label, far in rows
            ]
            terminal.table(["query", *header[2:]], shown, left=4)
        if data.labels is not None and (
            known := [a for a in answers if a["label"] and a["matches"]]
        ):
            right = sum(answer["label"] == answer["matches"][0]["label"] for answer in known)
            terminal.line(
                f"The nearest match has the query's label for {right:,} of {len(known):,}."
            )
        return 0


def _label(data: Any, row: int) -> str | None:
    return None if data.labels is None else data.labels[row]
