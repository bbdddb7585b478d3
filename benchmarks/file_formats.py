"""Write a table in each format, and read it back with the usual library."""

import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy
from PIL import Image

from workloads import frame_of


class FileFormat(NamedTuple):
    name: str  # of the file
    write: Callable
    readers: dict[str, Callable]
    most_cells: int = 10**7


def _polars(reader):
    import polars

    return lambda path: getattr(polars, reader)(path).to_numpy()


def _readstat(kind):
    import pyreadstat

    def write(x, path):
        getattr(pyreadstat, f"write_{kind}")(frame_of(x), path)

    return write, {"pyreadstat": lambda path: getattr(pyreadstat, f"read_{kind}")(path)[0]}


def _write_arff(x, path):
    names = "".join(f"@attribute v{j} numeric\n" for j in range(x.shape[1]))
    np.savetxt(path, x, "%.6f", ",", header=f"@relation table\n{names}@data", comments="")


def _rds(action):
    import rdata

    return getattr(rdata, f"{action}_rds")


def _write_h5ad(x, path):
    import h5py

    with h5py.File(path, "w") as file:
        file["X"] = x
        for side, size in zip(("obs", "var"), x.shape, strict=True):
            frame = file.create_group(side)
            frame.attrs.update({"_index": "_index", "column-order": np.array([], "S1")})
            frame["_index"] = [f"{side}{i}" for i in range(size)]


def _read_h5ad(path):
    import h5py

    with h5py.File(path) as file:
        return pd.DataFrame(file["X"][:], file["obs/_index"][:], file["var/_index"][:])


def _pictures(x):
    side = int(x.shape[1] ** 0.5)
    return (255 * x[:, : side**2] / x.max()).astype(np.uint8).reshape(-1, side, side)


def _write_images(x, path):
    path.mkdir()
    for i, picture in enumerate(_pictures(x)):
        Image.fromarray(picture).save(path / f"{i}.png")


def _write_idx(x, path):
    pictures = _pictures(x)
    path.write_bytes(struct.pack(">4I", 0x803, *pictures.shape) + pictures.tobytes())


def _read_idx(path):
    content = path.read_bytes()
    return np.frombuffer(content, np.uint8, offset=16).reshape(int.from_bytes(content[4:8]), -1)


FORMATS = {
    "text": FileFormat(
        "t.csv",
        lambda x, path: frame_of(x.round(6)).to_csv(path, index=False),
        {"pandas": pd.read_csv, "polars": _polars("read_csv")},
    ),
    "excel": FileFormat(
        "t.xlsx",
        lambda x, path: frame_of(x).to_excel(path, index=False),
        {"pandas, calamine": lambda path: pd.read_excel(path, engine="calamine")},
        most_cells=300_000,
    ),
    "parquet": FileFormat(
        "t.parquet",
        lambda x, path: frame_of(x).to_parquet(path),
        {"pandas": pd.read_parquet, "polars": _polars("read_parquet")},
    ),
    "feather": FileFormat(
        "t.feather", lambda x, path: frame_of(x).to_feather(path), {"pandas": pd.read_feather}
    ),
    "spss": FileFormat("t.sav", *_readstat("sav")),
    "stata": FileFormat("t.dta", *_readstat("dta")),
    "xport": FileFormat("t.xpt", *_readstat("xport")),
    "arff": FileFormat(
        "t.arff",
        _write_arff,
        {"SciPy": lambda path: pd.DataFrame(scipy.io.arff.loadarff(path)[0])},
        most_cells=10**6,
    ),
    "rds": FileFormat(
        "t.rds",
        lambda x, path: _rds("write")(path, frame_of(x)),
        {"rdata": lambda path: _rds("read")(path)},
    ),
    "npy": FileFormat("t.npy", lambda x, path: np.save(path, x), {"NumPy": np.load}),
    "npz": FileFormat(
        "t.npz", lambda x, path: np.savez(path, x=x), {"NumPy": lambda path: np.load(path)["x"]}
    ),
    "matlab": FileFormat(
        "t.mat",
        lambda x, path: scipy.io.savemat(path, {"x": x}),
        {"SciPy": lambda path: scipy.io.loadmat(path)["x"]},
    ),
    "h5ad": FileFormat("t.h5ad", _write_h5ad, {"h5py": _read_h5ad}),
    "mtx": FileFormat(
        "t.mtx",
        lambda x, path: scipy.io.mmwrite(path, scipy.sparse.coo_array(x * (x > x.mean()))),
        {"SciPy": lambda path: scipy.io.mmread(path).tocsr()},
    ),
    "image": FileFormat(
        "pictures",
        _write_images,
        {"Pillow": lambda path: np.array([np.ravel(Image.open(x)) for x in path.iterdir()])},
        most_cells=300_000,
    ),
    "idx": FileFormat("t-images-idx3-ubyte", _write_idx, {"NumPy": _read_idx}),
}
