"""The user's own file or folder."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pcalab.api import Array, Dataset

from .helpers.options import Reading


@dataclass(frozen=True)
class File(Reading):
    """CSV, TSV, xlsx, xls, Parquet, npy, npz, Matrix Market, 10x, idx, or a folder of images."""

    name = "file"

    def load(self) -> Dataset:
        from .reading.dataset import read_dataset

        return read_dataset(self)

    def read(self, content: Any, beside: Mapping[str, Array]) -> Dataset:
        """An Arrow table or a matrix in place of the file, unless None; and more columns."""
        from .reading.dataset import read_dataset

        return read_dataset(self, content, beside)
