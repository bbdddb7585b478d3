"""Check that a data set's labels are classes."""

import numpy as np

from pcalab.api import Array, Dataset, Skip, UserError, listing

from ...library.continuous import is_continuous


def class_numbers(data: Dataset) -> Array:
    """A number for each row's class, and -1 for a row with no label."""
    if data.labels is None:
        raise Skip(f"the data has no labels. {_hint(data)}")
    labelled = data.labels != ""
    names, inverse = np.unique(data.labels[labelled], return_inverse=True)
    if len(names) < 2:
        holds = f"only one class, {names[0]!r}" if len(names) else "no values"
        raise UserError(
            f"The label {data.label_name!r} has {holds}, and a classifier needs two classes. "
            "Choose another data.label, or leave it out."
        )
    if is_continuous(names, len(inverse)):
        raise UserError(
            f"The label {data.label_name!r} is continuous ({len(names):,} different numbers in "
            f"{len(inverse):,} rows), and a classifier needs classes. To predict it as a number, "
            f"set data.target={data.label_name} in place of data.label."
        )
    if len(names) == len(inverse):
        raise Skip(
            f"every row has a label of its own. If {data.label_name!r} is a name, use data.id"
        )
    numbers = np.full(len(data), -1)
    numbers[labelled] = inverse
    return numbers


def possible_labels(data: Dataset) -> list[str]:
    """The columns that have a few different values."""
    most = min(50, len(data) // 2)
    candidates = [n for n, values in data.annotations.items() if 1 < len(set(values)) <= most]
    candidates += data.levels
    if not (data.shared_scale or data.levels or data.rows.sparse) and data.rows.width <= 1000:
        columns = data.rows.head(1000).T
        few = [1 < len(np.unique(column)) <= min(most, 10) for column in columns]
        candidates += [name for name, is_few in zip(data.features, few, strict=True) if is_few]
    return candidates


def _hint(data: Dataset) -> str:
    if not (candidates := possible_labels(data)):
        return (
            "Name a column of classes with data.label, a file of them with data.labels, or a "
            "number to predict with data.target"
        )
    return f"Set data.label to one of: {listing(candidates)}"
