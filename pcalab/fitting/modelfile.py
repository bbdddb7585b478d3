"""model.npz: arrays and JSON, never a pickle. docs/models.md describes the format."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..base.errors import UserError
from ..base.files import atomic
from ..base.resources import require
from ..registry.host import FIRST_NAMES, OURS, host_for, installed
from ..registry.options import construct, values_of
from .contracts import Predictor
from .embedding import ARRAYS, Embedding
from .steps import Step

FORMAT = 2  # the newest; a model is written in the oldest format that applies it rightly
_ARRAYS = ("components", "explained_variance", "mean")
_PLAIN = ("total_variance", "n_samples", "rank", "whiten", "features", "limits", "reading")
_DAMAGE = (
    ValueError, LookupError, TypeError, EOFError, OSError, MemoryError,
    NotImplementedError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def write_fields(fields: Mapping[str, Any], path: Path) -> None:
    """Save a model, given as its fields by name."""
    meta = {"format": 1, **{key: fields[key] for key in _PLAIN}, "steps": []}
    arrays = {key: fields[key] for key in _ARRAYS}
    for i, step in enumerate(fields["steps"]):
        meta["steps"].append(_described(step.plugin))
        arrays |= {f"step{i}.{key}": value for key, value in step.state.items()}
    selects = any(hasattr(step.plugin, "selects") for step in fields["steps"])
    if fields.get("levels") or selects or fields["reading"].get("rowless"):
        meta |= {"format": 2, "levels": fields.get("levels")}
    if method := fields.get("method"):
        meta |= {"format": 2, "method": _described(method.plugin)}
        arrays |= {f"method.{key}": getattr(method, key) for key in ARRAYS}
        arrays |= {f"state.{key}": value for key, value in method.state.items()}
    for arm, predictor in (fields.get("predictors") or {}).items():
        meta.setdefault("predictors", {})[arm] = predictor.caveat
        arrays[f"predictor.{arm}"] = np.append(predictor.weights, predictor.intercept)
    arrays |= {f"baseline.{key}": x for key, x in (fields.get("baseline") or {}).items()}
    with atomic(path) as file:
        np.savez(file, meta=np.frombuffer(json.dumps(meta).encode(), np.uint8), **arrays)


def _described(plugin: Any) -> dict[str, Any]:
    ours = any(entry.cls is type(plugin) for entry in installed().built_in.values())
    return {"name": plugin.name, "options": values_of(plugin), "built_in": ours}


def read_fields(file: IO[bytes], name: str, plugins: Sequence[str] | None) -> dict[str, Any]:
    """`plugins`: files with preprocessors that are not installed; None leaves the steps out."""
    with zipfile.ZipFile(file) as archive:
        require(sum(member.file_size for member in archive.infolist()), name)
    file.seek(0)
    with np.load(file, allow_pickle=False) as stored:
        meta = json.loads(stored["meta"].tobytes())
        if meta["format"] > FORMAT:
            raise UserError(
                f"{name} has format {meta['format']}, and this pcalab reads formats up to "
                f"{FORMAT}. Upgrade pcalab."
            )
        arrays = dict(stored)
    fields = {key: arrays[key] for key in _ARRAYS} | {key: meta[key] for key in _PLAIN}
    fields["predictors"] = {
        arm: Predictor(arrays[f"predictor.{arm}"][:-1], float(arrays[f"predictor.{arm}"][-1]), text)
        for arm, text in meta.get("predictors", {}).items()
    }
    fields["baseline"] = _under("baseline.", arrays)
    fields["levels"] = meta.get("levels")
    _check(fields)
    if plugins is not None:
        fields["steps"] = tuple(
            Step(_plugin(step, name, plugins), _under(f"step{i}.", arrays))
            for i, step in enumerate(meta["steps"])
        )
        if "method" in meta:
            plugin = _plugin(meta["method"], name, plugins, "method")
            own = (arrays[f"method.{key}"] for key in ARRAYS)
            fields["method"] = Embedding(plugin, _under("state.", arrays), *own)
    return fields


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    """Turn whatever a broken file raises into one plain message."""
    try:
        yield
    except UserError:
        raise
    except _DAMAGE as error:
        raise UserError(
            f"{name} is damaged, or is not a pcalab model ({type(error).__name__}: {error}). Copy "
            "it again from its run, or refit it."
        ) from None


def _plugin(
    step: Mapping[str, Any], name: str, files: Sequence[str], kind: str = "preprocessor"
) -> Any:
    """Ours or someone else's, as it was in training, whoever has the name now."""
    host, wanted = host_for(files), step["name"]
    ours = step.get("built_in", wanted in FIRST_NAMES)
    entry = (host.built_in if ours else host.entries).get(wanted)
    if ours and entry is None:
        raise UserError(f"{name} has the {kind} {wanted!r} of a newer pcalab. Upgrade pcalab.")
    if entry is None or entry.kind != kind or ours != (entry.origin == OURS):
        raise UserError(
            f"{name} needs the {kind} plugin {wanted!r}, which is not installed. "
            "Install its package, or name its file with --plugin."
        )
    return construct(entry.cls, step["options"], wanted)


def _under(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}


def _check(fields: Mapping[str, Any]) -> None:
    k, d = fields["components"].shape
    shapes = fields["explained_variance"].shape, fields["mean"].shape, len(fields["features"])
    if (
        shapes != ((k,), (d,), d)
        or any(one.weights.shape != (d,) for one in fields["predictors"].values())
        or not 1 <= fields["rank"] <= k
        or fields["whiten"] not in ("none", "pca", "zca")
    ):
        raise ValueError("its parts do not fit together")
    if not all(np.isfinite(fields[key]).all() for key in _ARRAYS):
        raise ValueError("it holds NaN or infinity")
