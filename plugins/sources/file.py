"""The user's own file or folder."""

from dataclasses import dataclass

from pcalab.api import Dataset

from .helpers.options import Reading


@dataclass(frozen=True)
class File(Reading):
    """CSV, TSV, xlsx, xls, Parquet, npy, npz, Matrix Market, 10x, idx, or a folder of images."""

    name = "file"

    def load(self) -> Dataset:
        from .reading.dataset import read_dataset

        return read_dataset(self)
