"""What is kept of a run: the content of result.json."""

import json
import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from .errors import UserError, listing, plural
from .experiment import Outcome
from .figures import to_plain
from .report.overview import overview
from .settings import Settings

FORMAT = 1
INPUT_KEYS = ("data.path", "data.labels", "data.feature_names")
PRINTED = (
    "run_id output_dir params n_samples n_features features k solver explained_variance "
    "explained_variance_ratio metrics warnings cached resumed error"
).split()

Record = dict[str, Any]


class Result(dict[str, Any]):
    """What `--json` prints for one run. Each key is also an attribute."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def result_of(record: Record) -> Result:
    return Result({key: record[key] for key in PRINTED if key in record})


@cache
def versions() -> dict[str, str]:
    packages = ("pcalab", "numpy", "scipy", "scikit-learn", "pyarrow", "hydra-core", "mlflow")
    return {"python": platform.python_version(), **{name: version(name) for name in packages}}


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


def parse_record(text: str | bytes) -> Record:
    record = json.loads(text)
    if record.get("format", 0) > FORMAT:
        raise UserError("This run was logged by a newer pcalab. Upgrade pcalab to read it.")
    return record


def slim(record: Mapping[str, Any]) -> Record:
    """A record without its figures, for keeping many in memory."""
    sections = [{**section, "figures": []} for section in record.get("sections", ())]
    return {**record, "sections": sections, "overview": []}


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
