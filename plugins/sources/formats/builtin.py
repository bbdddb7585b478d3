"""The built-in formats. Each imports its reader when it is used, so that start-up stays quick."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pcalab.api import Format, UserError, listing

from ..options import FileOptions
from .lakehouse import refuse_logged_tables


def name_of(path: Path) -> str:
    """What the data in a file or a folder is called."""
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


class BuiltIn(Format):
    """It also takes its files gzipped, and reads no folder unless it says so."""

    def claims(self, path: Path) -> bool:
        return path.name.lower().removesuffix(".gz").endswith(self.suffixes)

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        return []


@dataclass(frozen=True)
class Text(BuiltIn):
    """Cells between separators, word vectors or a GEO series matrix. It takes unknown suffixes."""

    name = "text"
    suffixes = (".csv", ".tsv", ".txt")
    remote = True

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import geo, text

        if geo.is_series(path, options):
            return geo.read(path, options)
        return text.read(path, options)


@dataclass(frozen=True)
class Parquet(BuiltIn):
    """A Parquet file, or a folder of parts."""

    name = "parquet"
    suffixes = (".parquet", ".pq")
    remote = True

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import parquet

        return parquet.read([path], path.parent, options)

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        # Spark and Hive keep what is unfinished, and their own notes, under names like _temporary.
        def is_finished(file: Path) -> bool:
            names = file.relative_to(folder).parts
            return not any(name[0] == "_" and "=" not in name for name in names)

        return [file for file in files if self._is_part(file) and is_finished(file)]

    def read_parts(self, folder: Path, parts: Sequence[Path], options: FileOptions) -> Any:
        from . import parquet

        refuse_logged_tables(parts)
        return parquet.read(parts, folder, options)

    def _is_part(self, file: Path) -> bool:
        if file.name.lower().removesuffix(".gz").endswith(_SUFFIXES):
            return self.claims(file)
        with file.open("rb", 0) as content:  # Hive gives its parts no suffix
            return content.read(4) == b"PAR1"


@dataclass(frozen=True)
class Npy(BuiltIn):
    """One NumPy array, or a folder of parts."""

    name = "npy"
    suffixes = (".npy",)
    remote = True

    def read(self, path: Path, options: FileOptions) -> Any:
        return self.read_parts(path, [path], options)

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        return list(filter(self.claims, files))

    def read_parts(self, folder: Path, parts: Sequence[Path], options: FileOptions) -> Any:
        from . import arrays

        return arrays.read_npy(parts, name_of(folder), options)


@dataclass(frozen=True)
class MatrixMarket(BuiltIn):
    """A Matrix Market file, alone or in a 10x Genomics folder."""

    name = "mtx"
    suffixes = (".mtx",)

    def read(self, path: Path, options: FileOptions) -> Any:
        return self.read_parts(path, [path], options)

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        return list(filter(self.claims, files))

    def read_parts(self, folder: Path, parts: Sequence[Path], options: FileOptions) -> Any:
        from . import market

        if len(parts) > 1:
            raise UserError(f"It holds several matrices; give one of {listing(parts, 4)}.")
        return market.read(parts[0], name_of(folder), options)


@dataclass(frozen=True)
class Idx(BuiltIn):
    """MNIST's idx files."""

    name = "idx"

    def claims(self, path: Path) -> bool:
        return bool(re.search(r"idx\d?([-.]ubyte)?(\.gz)?$", path.name, re.I))

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import arrays

        return arrays.read_idx(path, name_of(path), options)


@dataclass(frozen=True)
class Images(BuiltIn):
    """A folder of images, one image, or a TIFF stack."""

    name = "image"
    suffixes = tuple(".bmp .gif .jpeg .jpg .pbm .pgm .png .ppm .tif .tiff .webp".split())

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import images

        return images.read([path], path.parent, name_of(path), options)

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        return list(filter(self.claims, files))

    def read_parts(self, folder: Path, parts: Sequence[Path], options: FileOptions) -> Any:
        from . import images

        return images.read(parts, folder, name_of(folder), options)


@dataclass(frozen=True)
class Excel(BuiltIn):
    """A sheet of an Excel workbook."""

    name = "excel"
    suffixes = (".xlsx", ".xlsm", ".xls")

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import workbook

        return workbook.read(path, options)


@dataclass(frozen=True)
class Spss(BuiltIn):
    """An SPSS table, with its value labels."""

    name = "spss"
    suffixes = (".sav", ".zsav")

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import spss_stata

        return spss_stata.read_spss(path, options)


@dataclass(frozen=True)
class Stata(BuiltIn):
    """A Stata table, with its value labels."""

    name = "stata"
    suffixes = (".dta",)

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import spss_stata

        return spss_stata.read_stata(path, options)


@dataclass(frozen=True)
class Arff(BuiltIn):
    """A Weka table."""

    name = "arff"
    suffixes = (".arff",)

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import weka

        return weka.read(path, options)


@dataclass(frozen=True)
class Rds(BuiltIn):
    """One data frame or matrix of R."""

    name = "rds"
    suffixes = (".rds",)

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import rds

        return rds.read(path, name_of(path), options)


@dataclass(frozen=True)
class Npz(BuiltIn):
    """Several NumPy arrays, or a sparse matrix of SciPy."""

    name = "npz"
    suffixes = (".npz",)

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import arrays

        return arrays.read_npz(path, name_of(path), options)


@dataclass(frozen=True)
class Matlab(BuiltIn):
    """A matrix in a MATLAB file."""

    name = "matlab"
    suffixes = (".mat",)

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import matlab

        return matlab.read(path, name_of(path), options)


@dataclass(frozen=True)
class AnnData(BuiltIn):
    """An AnnData file of cells and genes."""

    name = "h5ad"
    suffixes = (".h5ad",)

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import anndata

        return anndata.read(path, name_of(path), options)


FORMATS: list[type[BuiltIn]] = [
    Text,
    Excel,
    Parquet,
    Spss,
    Stata,
    Arff,
    Rds,
    Npy,
    Npz,
    Matlab,
    AnnData,
    MatrixMarket,
    Images,
    Idx,
]
_SUFFIXES = tuple(suffix for form in FORMATS for suffix in form.suffixes)
