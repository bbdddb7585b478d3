"""model.npz: arrays and JSON, never a pickle. docs/models.md describes the format."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from .errors import UserError
from .files import atomic
from .host import host_for
from .model import Model
from .options import values_of
from .resources import require
from .steps import Step

FORMAT = 1
_ARRAYS = ("components", "explained_variance", "mean")
_PLAIN = ("total_variance", "n_samples", "rank", "whiten", "features", "limits", "reading")


def write_model(model: Model, path: Path) -> None:
    steps = [{"name": step.plugin.name, "options": values_of(step.plugin)} for step in model.steps]
    meta = {"format": FORMAT, **{key: getattr(model, key) for key in _PLAIN}, "steps": steps}
    arrays: dict[str, Any] = {key: getattr(model, key) for key in _ARRAYS}
    for i, step in enumerate(model.steps):
        arrays |= {f"step{i}.{key}": value for key, value in step.state.items()}
    with atomic(path) as file:
        np.savez(file, meta=np.frombuffer(json.dumps(meta).encode(), np.uint8), **arrays)


def read_model(file: IO[bytes], name: str, plugins: Sequence[str] | None = ()) -> Model:
    """`plugins`: files with preprocessors that are not installed; None leaves the steps out."""
    try:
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
        steps = [] if plugins is None else meta["steps"]
        model = Model(
            **{key: arrays[key] for key in _ARRAYS},
            **{key: meta[key] for key in _PLAIN},
            steps=tuple(
                _step(i, step, arrays, name, plugins or ()) for i, step in enumerate(steps)
            ),
        )
        _check(model)
    except UserError:
        raise
    except (
        ValueError, LookupError, TypeError, EOFError, OSError, MemoryError,
        NotImplementedError, zipfile.BadZipFile, zlib.error,
    ) as error:  # fmt: skip
        raise UserError(
            f"{name} is damaged, or is not a pcalab model ({type(error).__name__}: {error}). Copy "
            "it again from its run, or refit it."
        ) from None
    return model


def _step(
    i: int, step: dict[str, Any], arrays: dict[str, Any], name: str, files: Sequence[str]
) -> Step:
    host, prefix = host_for(files), f"step{i}."
    if step["name"] not in host.names("preprocessor"):
        raise UserError(
            f"{name} needs the preprocessor plugin {step['name']!r}, which is not installed. "
            "Install its package, or name its file with --plugin."
        )
    state = {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}
    return Step(host.build(step["name"], step["options"], "preprocessor"), state)


def _check(model: Model) -> None:
    k, d = model.components.shape
    shapes = model.explained_variance.shape, model.mean.shape, len(model.features)
    if (
        shapes != ((k,), (d,), d)
        or not 1 <= model.rank <= k
        or model.whiten not in ("none", "pca", "zca")
    ):
        raise ValueError("its parts do not fit together")
    if not all(np.isfinite(getattr(model, key)).all() for key in _ARRAYS):
        raise ValueError("it holds NaN or infinity")
    model.prepare(np.ones((1, d)))  # a step with a lost array fails here, not on the user's data
