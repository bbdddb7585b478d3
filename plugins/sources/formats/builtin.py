"""The built-in formats. Each imports its reader when it is used, so that start-up stays quick."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

from pcalab.api import Format, UserError, listing, require

from ..options import FileOptions
from .extra import parsing
from .lakehouse import refuse_logged_tables

_UNFINISHED = re.compile(r"(^|/)_[^=/]*(/|$)")  # Spark's and Hive's own files, such as _temporary


def name_of(path: Path) -> str:
    """Return the name of the data in a file or a folder."""
    return path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem


@dataclass(frozen=True)
class BuiltIn(Format):
    """A format that also claims its gzipped files, and by default reads no folder."""

    reader: ClassVar[str]  # the function that reads a file, as "module:function" in this package
    is_named: ClassVar[bool] = False  # whether the reader takes the name of the data too

    def claims(self, path: Path) -> bool:
        return path.name.lower().removesuffix(".gz").endswith(self.suffixes)

    def read(self, path: Path, options: FileOptions) -> Any:
        read = resolve_name(f"{__package__}.{self.reader}")
        return read(path, name_of(path), options) if self.is_named else read(path, options)

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        return []


class _InParts(BuiltIn):
    """A format that reads a folder of parts, and reads a single file as the only part."""

    def read(self, path: Path, options: FileOptions) -> Any:
        return self.read_parts(path, [path], options)

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        return list(filter(self.claims, files))


class Text(BuiltIn):
    """Cells between separators, word vectors or a GEO series matrix. It takes unknown suffixes."""

    name = "text"
    suffixes = (".csv", ".tsv", ".txt")
    remote = True

    def read(self, path: Path, options: FileOptions) -> Any:
        from . import geo, text

        return (geo.read if geo.is_series(path, options) else text.read)(path, options)


class Parquet(_InParts):
    """A Parquet file, or a folder of parts."""

    name = "parquet"
    suffixes = (".parquet", ".pq")
    remote = True

    def parts(self, folder: Path, files: Sequence[Path]) -> list[Path]:
        finished = (x for x in files if not _UNFINISHED.search(x.relative_to(folder).as_posix()))
        return list(filter(self._is_part, finished))

    def read_parts(self, folder: Path, parts: Sequence[Path], options: FileOptions) -> Any:
        from . import parquet

        if parts == [folder]:  # a single file
            return parquet.read(parts, folder.parent, options)
        refuse_logged_tables(parts)
        return parquet.read(parts, folder, options)

    def _is_part(self, file: Path) -> bool:
        if file.name.lower().removesuffix(".gz").endswith(_SUFFIXES):
            return self.claims(file)
        with file.open("rb", 0) as content:  # Hive gives its parts no suffix
            return content.read(4) == b"PAR1"


class Feather(BuiltIn):
    """An Arrow table in a Feather file."""

    name = "feather"
    suffixes = (".feather",)

    def read(self, path: Path, options: FileOptions) -> Any:
        from pyarrow import feather

        require(4 * path.stat().st_size, "Loading the table", "Save it as Parquet, which streams")
        return feather.read_table(path)


class Npy(_InParts):
    """One NumPy array, or a folder of parts."""

    name = "npy"
    suffixes = (".npy",)
    remote = True

    def read_parts(self, folder: Path, parts: Sequence[Path], options: FileOptions) -> Any:
        from . import arrays

        return arrays.read_npy(parts, name_of(folder), options)


class MatrixMarket(_InParts):
    """A Matrix Market file, alone or in a 10x Genomics folder."""

    name = "mtx"
    suffixes = (".mtx",)

    def read_parts(self, folder: Path, parts: Sequence[Path], options: FileOptions) -> Any:
        from . import market

        if len(parts) > 1:
            raise UserError(f"It holds several matrices; give one of {listing(parts, 4)}.")
        return market.read(parts[0], name_of(folder), options)


class Idx(BuiltIn):
    """MNIST's idx files."""

    name = "idx"
    reader, is_named = "arrays:read_idx", True

    def claims(self, path: Path) -> bool:
        return bool(re.search(r"idx\d?([-.]ubyte)?(\.gz)?$", path.name, re.I))


class Images(_InParts):
    """A folder of images, one image, or a TIFF stack."""

    name = "image"
    suffixes = tuple(".bmp .gif .jpeg .jpg .pbm .pgm .png .ppm .tif .tiff .webp".split())

    def read_parts(self, folder: Path, parts: Sequence[Path], options: FileOptions) -> Any:
        from . import images

        return images.read(parts, folder, name_of(folder), options)


class Excel(BuiltIn):
    """A sheet of an Excel or OpenDocument workbook."""

    name = "excel"
    suffixes = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    reader = "workbook:read"


class Spss(BuiltIn):
    """An SPSS table, with its value labels."""

    name = "spss"
    suffixes = (".sav", ".zsav")
    reader = "spss_stata:read_spss"


class Stata(BuiltIn):
    """A Stata table, with its value labels."""

    name = "stata"
    suffixes = (".dta",)
    reader = "spss_stata:read_stata"


class Xport(BuiltIn):
    """A table in a SAS transport file."""

    name = "xport"
    suffixes = (".xpt",)

    def read(self, path: Path, options: FileOptions) -> Any:
        from pyreadstat import read_xport

        from .spss_stata import iconv_name

        require(8 * path.stat().st_size, "Loading the table", "Save it as CSV, which streams")
        with parsing():
            return read_xport(path, encoding=options.encoding and iconv_name(options.encoding))[0]


class Arff(BuiltIn):
    """A Weka table."""

    name = "arff"
    suffixes = (".arff",)
    reader = "weka:read"


class Rds(BuiltIn):
    """One data frame or matrix of R."""

    name = "rds"
    suffixes = (".rds",)
    reader, is_named = "rds:read", True


class Npz(BuiltIn):
    """Several NumPy arrays, or a sparse matrix of SciPy."""

    name = "npz"
    suffixes = (".npz",)
    reader, is_named = "arrays:read_npz", True


class Matlab(BuiltIn):
    """A matrix in a MATLAB file."""

    name = "matlab"
    suffixes = (".mat",)
    reader, is_named = "matlab:read", True


class AnnData(BuiltIn):
    """An AnnData file of cells and genes."""

    name = "h5ad"
    suffixes = (".h5ad",)
    reader, is_named = "anndata:read", True


_TABLES = (Text, Excel, Parquet, Feather, Spss, Stata, Xport, Arff, Rds)
FORMATS = [*_TABLES, Npy, Npz, Matlab, AnnData, MatrixMarket, Images, Idx]
_SUFFIXES = tuple(suffix for form in FORMATS for suffix in form.suffixes)
