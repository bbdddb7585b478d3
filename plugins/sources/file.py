"""The user's own file."""

from dataclasses import dataclass, replace
from pathlib import Path

from pcalab.api import Dataset, UserError

from .options import Reading


@dataclass(frozen=True)
class File(Reading):
    """A file of your own."""

    name = "file"

    def load(self) -> Dataset:
        from .columns import read_table
        from .formats import text

        path = Path(self.path or "").expanduser()
        if not path.is_file():
            raise UserError(f"There is no file {self.path}.")
        data = read_table(text.read(path, self), path.stem, self)
        return replace(self, columns=(), drop=()).assign(data)
