"""Describe a finished computation for its record."""

import numpy as np

from ..base.errors import listing, plural
from ..config.settings import Settings
from ..evaluation.figures import to_plain
from ..evaluation.overview import overview
from ..results.record import Record
from .experiment import Outcome


def record_of(outcome: Outcome, settings: Settings) -> Record:
    data, model, solution = outcome.data, outcome.model, outcome.solution
    return {
        "data_name": data.name,
        "n_samples": len(data),
        "n_features": data.rows.width,
        "features": list(data.features),
        "k": model.k,
        "solver": solution.solver,
        "cached": solution.cached,
        "explained_variance": model.explained_variance.tolist(),
        "explained_variance_ratio": model.explained_variance_ratio.tolist(),
        "metrics": outcome.metrics,
        "curves": {
            name: np.asarray(values, float).tolist()
            for evaluation in outcome.evaluations.values()
            for name, values in evaluation.curves.items()
        },
        "read": _what_was_read(outcome),
        "done": _what_was_done(outcome, settings),
        "overview": to_plain(overview(data, model, settings.seed)),
        "sections": [
            {"name": name, "findings": list(found.findings), "figures": to_plain(found.figures)}
            for name, found in outcome.evaluations.items()
        ],
    }


def _what_was_read(outcome: Outcome) -> list[str]:
    data = outcome.data
    form = ", sparse" * data.rows.sparse + ", streamed from disk" * (data.rows.array is None)
    lines = [
        f"{data.name}: {plural(len(data), 'row')} × {plural(data.rows.width, 'feature')}{form} "
        f"({listing(data.features, 6)})"
    ]
    roles = [] if data.ids is None else [f"id: {data.id_name}"]
    if data.labels is not None:
        unlabelled = int(np.sum(data.labels == ""))
        classes = len(set(data.labels) - {""})
        without = f", {plural(unlabelled, 'row')} without" * bool(unlabelled)
        roles.append(f"label: {data.label_name} ({classes:,} classes{without})")
    if data.groups is not None:
        roles.append(f"groups: {len(set(data.groups)):,}")
    return [*lines, *["; ".join(roles)] * bool(roles), *data.notes]


def _what_was_done(outcome: Outcome, settings: Settings) -> list[str]:
    config, solution = settings.config, outcome.solution
    steps = ", ".join(settings.steps(outcome.data)) or "none"
    if config["preprocess"] == "auto":
        shared = outcome.data.shared_scale
        steps += f" (auto: {'the features share a scale' if shared else 'units may differ'})"
    parts = [f"preprocess: {steps}", "centred" if config["center"] else "not centred"]
    parts += [f"ddof={config['ddof']}"] * (config["ddof"] != 1)
    parts += [f"{config['whiten'].upper()} whitening"] * (config["whiten"] != "none")
    chosen = "" if solution.solver == config["solver"] else f", chosen by {config['solver']}"
    details = [solution.note, f"{solution.seconds:.2g} s", "from the cache" * solution.cached]
    asked = "" if config["k"] == outcome.model.k and type(config["k"]) is int else config["k"]
    return [
        "; ".join(parts),
        f"solver: {solution.solver}{chosen} ({'; '.join(filter(None, details))})",
        f"k = {outcome.model.k}" + f" (from k={asked})" * bool(asked),
    ]
