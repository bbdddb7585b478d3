"""Runs a model's program with NumPy, SciPy and pandas. A copy goes into each logged model.

Models of many releases may share a process, so any change to the operations needs a new name.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls


def _nonnegative(rows: Any, basis: Any) -> Any:
    weights = np.full((len(rows), basis.shape[1]), np.nan)
    for i in np.flatnonzero(np.isfinite(rows).all(axis=1)):
        weights[i] = nnls(basis, rows[i], maxiter=50 * basis.shape[1])[0]
    return weights


OPERATIONS: dict[str, Any] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "MatMul": np.matmul,
    "Greater": np.greater,
    "Abs": np.abs,
    "Sqrt": np.sqrt,
    "Log1p": np.log1p,
    "Exp": np.exp,
    "NNLS": _nonnegative,
    "IsNaN": np.isnan,
    "Where": np.where,
    "RowSum": lambda x: x.sum(axis=1, keepdims=True),
    "Columns": lambda x, which: x[:, which],
    "Solve": lambda a, b: np.linalg.solve(a.reshape(*b.shape, b.shape[1]), b[..., None])[..., 0],
}


class Scorer:
    def __init__(self, file: Path):
        with np.load(file, allow_pickle=False) as stored:
            self.constants = dict(stored)
        self.about = json.loads(self.constants.pop("about").tobytes())

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> Any:
        """The scores; and with the param `predict`, which names an arm, the target too."""
        about, arm = self.about, (params or {}).get("predict")
        wanted = {"scores": about["scores"], **({f"predicted.{arm}": ["predicted"]} if arm else {})}
        if not wanted.keys() <= about["outputs"].keys():
            raise ValueError(f"There is no arm {arm!r}. The model gives {list(about['outputs'])}.")
        values = self._values(rows)
        step = max(1, 2**16 // values.shape[1])
        parts = [self._run(values[i : i + step], wanted) for i in range(0, len(values) or 1, step)]
        result = np.concatenate(parts)
        if len(bad := np.flatnonzero(~np.isfinite(result).all(axis=1))):
            raise ValueError(
                f"Row {bad[0]} (counted from 0) has infinity, a gap that this model does not fill, "
                "or a value that its preprocessing cannot take."
            )
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(result, index, [name for names in wanted.values() for name in names])

    def _run(self, rows: Any, wanted: dict[str, Any]) -> Any:
        values = {**self.constants, "rows": rows}
        with np.errstate(all="ignore"):
            for i, (operation, names) in enumerate(self.about["operations"]):
                values[str(i)] = OPERATIONS[operation](*(values[name] for name in names))
        return np.hstack([values[self.about["outputs"][name]] for name in wanted])

    def _values(self, rows: Any) -> Any:
        """A frame's columns go by name, unless they or the model's features have none."""
        features = self.about["features"]
        if isinstance(rows, dict) or isinstance(rows, list) and rows and isinstance(rows[0], dict):
            is_row = isinstance(rows, dict) and all(np.ndim(x) == 0 for x in rows.values())
            rows = pd.DataFrame([rows] if is_row else rows).infer_objects()
        if isinstance(rows, pd.DataFrame):
            rows = _with_indicators(rows, self.about["levels"])
            rows = _by_name(rows, features).astype("Float64").to_numpy(float, na_value=np.nan)
        values = np.atleast_2d(
            np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows, float)
        )
        if np.prod(values.shape[1:]) != len(features):
            raise ValueError(f"The model takes rows of {len(features)} values, not {values.shape}.")
        return values.reshape(len(values), len(features))


def _with_indicators(frame: Any, levels: dict[str, list[str]]) -> Any:
    more: dict[str, Any] = {}
    for column in set(levels) & set(frame):
        cells = frame[column].astype(object).where(frame[column].notna(), "").astype(str)
        cells, known = (
            cells.str.strip().str.replace(r"^(-?\d+)\.0$", r"\1", regex=True),
            levels[column],
        )
        cells = cells.where(
            cells.isin(known),
            cells.str.casefold().map({x.casefold(): x for x in known}).fillna(cells),
        )
        if unseen := sorted(set(cells) - set(known)):
            warnings.warn(
                f"{column} has a level that no training row had: {unseen[:5]}.", stacklevel=2
            )
        more |= {f"{column}={level}": 1.0 * (cells == level) for level in known}
    return pd.concat([frame, pd.DataFrame(more)], axis=1) if more else frame


def _by_name(frame: Any, features: list[str]) -> Any:
    columns = {str(name): frame[name] for name in frame}
    for name, column in list(columns.items()):
        if f"{name}_1" in features and name not in features:  # a column of lists
            spread = pd.DataFrame(column.tolist(), frame.index)
            columns |= {f"{name}_{j + 1}": spread[j] for j in spread}
    loose = {name.strip().casefold(): column for name, column in columns.items()}
    found = [columns.get(name, loose.get(name.strip().casefold())) for name in features]
    lacking = [name for name, column in zip(features, found, strict=True) if column is None]
    if not lacking:
        return pd.concat(found, axis=1, ignore_index=True)
    unnamed = list(frame) == list(range(frame.shape[1])) or features[0] == "x1"
    if unnamed and len(lacking) == len(features):
        return frame
    raise ValueError(f"The data lacks columns that the model needs: {lacking[:8]}.")


def _load_pyfunc(path: str) -> Scorer:
    return Scorer(Path(path, "program.npz"))
