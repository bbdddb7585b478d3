"""The user's own file or folder."""

from dataclasses import dataclass

from pcalab.api import Dataset

from .options import Reading


@dataclass(frozen=True)
class File(Reading):
    """CSV, TSV, xlsx, xls, Parquet, npy, npz, Matrix Market, 10x, idx, or a folder of images."""

    name = "file"

    def load(self) -> Dataset:
        from .reading import read_dataset  # Arrow is slow to import, and `pcalab.PCA` needs none

        return read_dataset(self)
