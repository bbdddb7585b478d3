"""Read a file for a saved model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...base.errors import UserError, warn
from ...config.keys import reader_of
from ...data.dataset import Dataset
from ...data.gaps import count_gaps
from ...data.schema import Schema
from ...registry.host import Host


def read_for(schema: Schema, path: str, options: Mapping[str, Any], host: Host) -> Dataset:
    """The file's rows as the schema encodes them, with its id, label and target if present."""
    schema.require_rows()
    with host.at_work():
        data = reader_of(host).read_like(schema, path, options)
    _check_units(schema, data)
    gaps = count_gaps(data)
    if gaps and schema.missing == "drop":
        warn(f"{gaps.counts}. Those rows are left empty, as the model has missing=drop.")
    elif gaps and schema.missing == "fill":
        warn(f"{gaps.counts}. They were filled as in training, unless a row has no value at all.")
    conventions = replace(data.conventions, gap_is_level=schema.conventions.gap_is_level)
    return replace(data, conventions=conventions).with_levels(schema.levels)


def _check_units(schema: Schema, data: Dataset) -> None:
    """A plain number is taken to be in the training unit. 50% may stand for 50 or for 0.5."""
    trained = schema.conventions.units
    signs = schema.conventions.notation.SIGNS
    for name, own_name in zip(schema.names, data.features, strict=True):
        unit = (data.conventions.units or {}).get(own_name, "")
        if unit and unit in signs and trained is not None and unit != trained.get(name):
            was = f"in {trained[name]}" if name in trained else "plain numbers"
            raise UserError(
                f"In {data.name}, the column {own_name!r} is in {unit}, but in training it was "
                f"{was}. Write it as it was then."
            )
