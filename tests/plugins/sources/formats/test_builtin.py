"""The built-in formats read arrays, and refuse files that are damaged or unsafe."""

import gzip
import struct

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import io, sparse

from helpers import load, normal
from pcalab import UserError
from pcalab.api import dense
from pcalab.base.resources import using

X = normal(12, 3)
FRAME = pd.DataFrame(X, columns=list("abc")).assign(kind=["u", "v"] * 6)
PIXELS = np.random.default_rng(0).integers(0, 256, (12, 5, 4), np.uint8)
WRITERS = {
    "npy": lambda path: np.save(path, X),
    "npz": lambda path: np.savez(path, X),
    "parquet": FRAME.to_parquet,
    "feather": FRAME.to_feather,
    "xlsx": FRAME.to_excel,
    "mtx": lambda path: io.mmwrite(path, sparse.coo_array(X)),
    "csv.gz": FRAME.to_csv,
    "idx": lambda path: path.write_bytes(idx(PIXELS)),
    "png": Image.fromarray(PIXELS[0]).save,
}


@pytest.mark.parametrize("array", [X, np.asfortranarray(X), X.astype(">f8")])
def test_npy(array):
    np.save("t.npy", array)
    np.save("y.npy", np.arange(12) % 2)
    assert_array_equal(load("t.npy").rows.load(), X)
    assert_array_equal(load("t.npy", transpose=True, drop=["x1"]).rows.load(), X.T[:, 1:])
    assert list(load("t.npy", labels="y.npy").labels[:3]) == ["0", "1", "0"]


def test_npz_dense_and_sparse():
    np.savez("t.npz", images=PIXELS, y=np.arange(12) % 3)
    data = load("t.npz", label="y")
    assert data.image_shape == (5, 4) and data.labels[2] == "2"
    sparse.save_npz("s.npz", sparse.csc_array(X * (X > 0)))
    assert load("s.npz").rows.sparse
    assert_array_equal(dense(load("s.npz").rows.load()), X * (X > 0))


def test_a_10x_folder(tmp_path):
    (folder := tmp_path / "cells").mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, sparse.coo_array(np.array([[1, 0, 2], [0, 3, 0]])))
    (folder / "barcodes.tsv.gz").write_bytes(gzip.compress(b"A-1\nC-1\nG-1\n"))
    (folder / "features.tsv.gz").write_bytes(gzip.compress(b"E1\tCD4\tGene\nE2\tCD4\tGene\n"))
    for path in (folder, folder / "matrix.mtx.gz"):
        data = load(path)
        assert dense(data.rows.load()).tolist() == [[1, 0], [0, 3], [2, 0]]
        assert (data.name, data.features, data.ids[2]) == ("cells", ["CD4", "CD4.1"], "G-1")


def idx(array):
    return struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.tobytes()


def test_idx_finds_its_labels(tmp_path):
    (tmp_path / "t-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(PIXELS)))
    (tmp_path / "t-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(PIXELS[:, 0, 0])))
    data = load("t-images-idx3-ubyte.gz")
    assert_array_equal(data.rows.load(), PIXELS.reshape(12, -1))
    assert data.image_shape == (5, 4) and data.labels[0] == str(PIXELS[0, 0, 0])


@pytest.mark.parametrize("suffix", [*WRITERS, *"sav dta xpt por arff rds mat h5ad ods".split()])
def test_an_empty_truncated_or_foreign_file_is_a_plain_error(tmp_path, suffix):
    path, contents = tmp_path / f"t.{suffix}", [b"", b"not what its name says\n" * 20]
    if suffix in WRITERS:
        WRITERS[suffix](path)
        contents.append(path.read_bytes()[: path.stat().st_size // 2])
    for content in contents:
        path.write_bytes(content)
        with pytest.raises(UserError, match=f"t.{suffix}"):
            load(path)


def test_objects_are_never_unpickled():
    np.save("t.npy", np.array([{"a": 1}]))
    np.savez("t.npz", x=np.array([[{"a": 1}]]))
    for name in ("t.npy", "t.npz"):
        with pytest.raises(UserError, match="pickle"):
            load(name)


def test_absurd_shapes_are_refused_with_an_estimate(tmp_path):
    with (tmp_path / "t.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    (tmp_path / "t.idx").write_bytes(struct.pack(">4B3I", 0, 0, 8, 3, 10**9, 1000, 1000))
    banner = "%%MatrixMarket matrix coordinate real general\n"
    (tmp_path / "t.mtx").write_text(f"{banner}{10**12} {10**12} 1\n1 1 1\n")
    for name in ("t.npy", "t.idx", "t.mtx"):
        with pytest.raises(UserError, match="[GT]B"):
            load(name)
    np.savez_compressed("t.npz", np.zeros((1000, 1000)))
    with using(memory=10**6), pytest.raises(UserError, match="needs about 16 MB"):
        load("t.npz")
