"""What the commands that apply a saved model have in common."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..base.errors import UserError, listing, unknown
from ..base.folders import is_parts
from ..base.remote import locate
from .store_arguments import exactly, split_store

if TYPE_CHECKING:
    from ..fitting.model import Model


class Inputs(NamedTuple):
    model: "Model"
    paths: Sequence[str]
    options: dict[str, Any]  # for the `file` source
    memory: int | None


def read_inputs(
    given: argparse.Namespace, *files: str, suffixes: Sequence[str] = (".csv",)
) -> Inputs:
    from ..base.resources import parse_bytes
    from ..config.overrides import values_of_overrides

    names, overrides, uri = split_store(given.words)
    reference, *paths = exactly(names, "MODEL", *files)
    values = values_of_overrides(overrides)
    memory = values.pop("memory", None)
    if others := [key for key in values if not key.startswith("data.")]:
        raise unknown("key", others[0], ["data.KEY", "memory", "tracking.uri"])
    options = {key.removeprefix("data."): value for key, value in values.items()}
    if given.output:
        sides = [str(options[key]) for key in ("labels", "feature_names") if key in options]
        _check_output(given.output, [*names, *sides, *given.plugin], suffixes)
    return Inputs(
        _model(reference, uri, given.plugin), paths, options, memory and parse_bytes(memory)
    )


def _model(reference: str, uri: str | None, plugins: Sequence[str]) -> "Model":
    from ..fitting.model import Model
    from ..tracking import history
    from ..tracking.store import open_store

    path = Path(reference).expanduser()
    if path.exists() or not history.names_a_run(reference):
        return Model.load(path / "model.npz" if path.is_dir() else path, plugins)
    store = open_store(uri, create=False)
    return history.model(store, history.find(store, reference).info.run_id, plugins)


def _check_output(output: Path, inputs: Sequence[str], suffixes: Sequence[str]) -> None:
    for source in map(locate, inputs):
        if type(source) is type(output) and output.exists() and source.exists():
            inside = source.resolve() in output.resolve().parents and output.suffix != ".csv"
            holds = output.resolve() in source.resolve().parents
            if output.samefile(source) or holds or inside and not (source / "model.npz").exists():
                raise UserError(f"-o {output} would replace an input. Choose another file.")
    is_folder = output.is_dir() and not is_parts(output)
    if is_folder or output.suffix.lower() not in (*suffixes, ".txt", ""):
        names = listing(f"out{suffix}" for suffix in suffixes)
        raise UserError(f"Give -o a name like {names}; not {output}.")
    output.parent.mkdir(parents=True, exist_ok=True)
