"""Many runs as one table, and what the table says."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.linalg import subspace_angles

from ..evaluation.intervals import corrected_interval
from ..fitting.model import Model
from .record import Record

HEADINGS = {
    "run_id": "run",
    "components": "kept",
    "variance/retained": "variance",
    "reconstruction/test_mse": "test MSE",
    "accuracy/pca": "PCA acc.",
    "accuracy/lda": "LDA acc.",
    "accuracy/raw": "raw acc.",
    "solver/seconds": "solve s",
    "solver/eigenvalue_error": "eig. error",
    "retrieval/recall": "recall",
    "denoise/gain_db": "gain dB",
    "denoise/k": "noisy k",
    "outliers/flagged": "flagged",
    "compression/ratio": "compression",
    "compression/psnr": "PSNR",
    "angle": "angle °",
}
DETAILS = {"k", "balanced_accuracy", "train_accuracy", "fit_seconds", "choose_k"}
SHARES = ("variance/retained", "accuracy/", "retrieval/recall")


def varied_keys(records: Sequence[Record]) -> list[str]:
    """The keys that were swept or that differ, apart from options that only some runs have."""
    swept = [key for record in records for key in record.get("varied", ())]
    keys = dict.fromkeys([*swept, *(key for record in records for key in record["params"])])
    return [key for key in keys if _differs(records, key, key in swept)]


def _differs(records: Sequence[Record], key: str, swept: bool) -> bool:
    finished = [record for record in records if swept or "error" not in record]
    always = (
        swept or key.startswith("data.") and len({r["params"].get("data") for r in finished}) == 1
    )
    values = {repr(r["params"].get(key)) for r in finished if always or key in r["params"]}
    return len(values) > 1 and not (
        key.endswith(".seed") and not swept and _differs(records, "seed", False)
    )


def main_metrics(records: Sequence[Record], extra: str | None = None) -> list[str]:
    """The usual ones, the first few of other people's evaluators, and `extra`."""
    usual = [name for name in HEADINGS if "/" in name]
    known = {name.partition("/")[0] for name in usual} | DETAILS
    every = dict.fromkeys(name for record in records for name in record["metrics"])
    others = [name for name in every if name.partition("/")[0] not in known]
    wanted = dict.fromkeys([*usual, *others[:4], *filter(None, [extra])])
    return [name for name in wanted if any(name in record["metrics"] for record in records)]


def table(records: Sequence[Record], extra: str | None = None) -> list[dict[str, Any]]:
    """One row for each run. `components` is the k that it kept."""
    keys, metrics = varied_keys(records), main_metrics(records, extra)
    return [
        {
            "run_id": record["run_id"],
            **{key: record["params"].get(key) for key in keys},
            "components": record.get("k"),
            **{name: record["metrics"].get(name) for name in metrics},
            "cached": record.get("cached", False),
            "error": record.get("error"),
        }
        for record in records
    ]


def as_text(rows: Sequence[dict[str, Any]], keys: Sequence[str]) -> list[list[str]]:
    """The table for people: headings, then rounded cells."""
    columns = [name for name in rows[0] if name not in ("cached", "error")]
    if "k" in keys and all(row["components"] in (row["k"], None) for row in rows):
        columns.remove("components")
    cells = [[_cell(name, row, name in keys) for name in columns] for row in rows]
    return [[HEADINGS.get(name, name) for name in columns], *cells]


def _cell(name: str, row: dict[str, Any], is_param: bool) -> str:
    value = row[name]
    if value is None:
        return "failed" if row["error"] and not is_param and name != "run_id" else "-"
    if name == "run_id":
        return value[:8]
    if is_param or isinstance(value, int):
        return as_override(value)
    if name == "angle":
        return f"{value:.2f}"
    if name.startswith(SHARES):
        return f"{value:.1%}"
    return f"{value:.2g}{'*' * row['cached']}" if name == "solver/seconds" else f"{value:.4g}"


def angle_between(first: Model, second: Model) -> float | None:
    """The largest principal angle in degrees: 0 if one subspace lies inside the other."""
    if sorted(first.features) != sorted(second.features):
        return None
    a, b = (model.components[:, np.argsort(model.features)].T for model in (first, second))
    return float(np.degrees(subspace_angles(a, b).max()))


def describe_run(record: Record, keys: Sequence[str]) -> str:
    shown = [key for key in keys if key != "k" and key in record["params"]]
    return " ".join(
        [f"k={record['k']}", *(f"{key}={as_override(record['params'][key])}" for key in shown)]
    )


def as_override(value: Any) -> str:
    """A config value as one would type it."""
    if isinstance(value, list):
        return f"[{','.join(map(as_override, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def answer(records: Sequence[Record]) -> list[str]:
    """For each data set: the best accuracy, and the smallest k that cannot be told from it."""
    by_data: dict[str, list[Record]] = {}
    for record in records:
        if "accuracy/pca" in record["metrics"] and "error" not in record:
            by_data.setdefault(record["fingerprint"], []).append(record)
    lines = []
    for runs in [runs for runs in by_data.values() if len(runs) > 1]:
        keys = varied_keys(runs)
        best = max(runs, key=lambda run: (run["metrics"]["accuracy/pca"], -run["k"]))
        enough = min(
            (run for run in runs if _as_good(run, best)),
            key=lambda run: (run["k"], -run["metrics"]["accuracy/pca"]),
        )
        where = f"On {best['data_name']}, the" if len(by_data) > 1 else "The"
        line = f"{where} best accuracy is {_accuracy(best)}, with {describe_run(best, keys)}."
        if len({run["k"] for run in runs}) > 1:
            line += (
                " The smallest k whose accuracy cannot be told from the best is "
                f"{describe_run(enough, keys)} ({_accuracy(enough)})."
            )
        lines.append(line)
    if lines:
        lines.append(
            "The best of many runs is an optimistic estimate: it was chosen on the same folds "
            "that score it. Confirm it on new data."
        )
    return lines


def _accuracy(run: Record) -> str:
    return f"{run['metrics']['accuracy/pca']:.1%}"


def _as_good(run: Record, best: Record) -> bool:
    """Whether the 95% interval of the difference includes zero."""
    (ours, sizes), (theirs, best_sizes) = _folds(run), _folds(best)
    repeats = best["params"].get("cv.repeats", 1)
    ratio, rows = 1 / max(len(best_sizes) / repeats - 1, 1), best_sizes.sum() / repeats
    gap = best["metrics"]["accuracy/pca"] - run["metrics"]["accuracy/pca"]
    # A few noisy folds can hide a plain gap. The rows bound its variance from above, since two
    # runs can disagree on no more rows than they get wrong; the same correction then applies.
    wrong = 2 - best["metrics"]["accuracy/pca"] - run["metrics"]["accuracy/pca"]
    if gap > 1.96 * math.sqrt((2 + ratio) * wrong / rows):
        return False
    if _cut(run) == _cut(best) and np.array_equal(sizes, best_sizes):
        # At least this share of the rows was classified differently.
        return corrected_interval(theirs - ours, sizes, ratio, gap / rows).low <= 1e-12
    both = (corrected_interval(*folds, ratio) for folds in ((ours, sizes), (theirs, best_sizes)))
    return gap <= math.hypot(*(interval.high - interval.mean for interval in both))


def _folds(run: Record) -> tuple[Any, Any]:
    return np.array(run["curves"]["folds/accuracy_pca"]), np.array(run["curves"]["folds/rows"])


def _cut(run: Record) -> Mapping[str, Any]:
    """The params that decide the folds."""
    return {k: v for k, v in run["params"].items() if k == "seed" or k.startswith("cv.")}
