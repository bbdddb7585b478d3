"""The user's own file or folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pcalab.api import Array, Dataset, Reader

from .helpers.options import Reading


@dataclass(frozen=True)
class File(Reading, Reader):
    """Text, Excel, Parquet, NumPy, SPSS, Stata, ARFF, MATLAB, h5ad, rds, 10x, idx or images."""

    name = "file"

    def load(self) -> Dataset:
        return self.read()

    def read(
        self,
        content: Any = None,
        beside: Mapping[str, Array] | None = None,
        unwanted: Sequence[str] = (),
    ) -> Dataset:
        """`load`, with what the host may add.

        `content` is an Arrow table or a matrix in place of the file, `beside` holds more columns,
        and rows with an `unwanted` name are left out if there are any.
        """
        from .reading.dataset import read_dataset
        from .reading.splits import with_split_files

        return with_split_files(read_dataset(self, content, beside, unwanted), self)

    def warn_of_data(self, data: Dataset) -> None:
        from .checks.values import check_values

        check_values(data, self)
