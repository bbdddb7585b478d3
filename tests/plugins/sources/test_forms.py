"""Tables, Parquet and images in the forms that other programs leave them."""

import struct
import uuid
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import pcalab
from helpers import experiment, load, normal, reference
from pcalab import UserError
from pcalab.api import Failure
from pcalab.base.resources import using

X = (50 + 10 * normal(12, 4)).round(2)
NAMES = [f"r{i}" for i in range(12)]
FRAME = pd.DataFrame(X, pd.Index(NAMES, name="site"), list("abcd"))


def text(*top, rows=X, names=NAMES, separator=",", **options):
    lines = [separator.join([name, *map(str, row)]) for name, row in zip(names, rows, strict=True)]
    Path("t.txt").write_text("\n".join([*top, *lines]) + "\n", "utf-8")
    return load("t.txt", **options)


@pytest.mark.parametrize(
    ("top", "features"),
    [
        ([",root,,leaf,", "site,N,P,N,P"], ["root N", "root P", "leaf N", "leaf P"]),
        (['"site,a,b,c,d"'], list("abcd")),
    ],
)
def test_headers(top, features):
    data = text(*top)
    assert data.features == features and list(data.ids) == NAMES
    assert_array_equal(data.rows.load(), X)


def test_a_class_row_in_a_transposed_table():
    data = text("gene,m1,m2,m3,m4", "class,ctl,ctl,trt,trt", transpose=True, label="class")
    assert list(data.labels) == ["ctl", "ctl", "trt", "trt"]
    assert_array_equal(data.rows.load(), X.T)


def test_a_geo_series_matrix():
    top = [
        '!Series_title\t"A study"',
        "!Sample_characteristics_ch1" + '\t"tissue: liver"' * 2 + '\t"tissue: lung"' * 2,
        "!series_matrix_table_begin",
        '"ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"',
    ]
    text(*top, separator="\t")
    with Path("t.txt").open("a") as file:
        file.write("!series_matrix_table_end\n")
    data = load("t.txt", label="tissue")
    assert list(data.labels) == ["liver", "liver", "lung", "lung"] and data.features == NAMES
    assert_array_equal(data.rows.load(), X.T)


@pytest.mark.parametrize("top", [[], ["12 4"]])
def test_word_vectors(top):
    words = ["the", ",", '"', "#", "of", "NA", "2010", *NAMES[7:]]
    data = text(*top, names=words, separator=" ")
    assert list(data.ids) == words
    assert_array_equal(data.rows.load(), X)


def test_names_that_read_as_numbers():
    data = text("site,1.1,1.10,1e3,007", header=True)
    assert data.features == ["1.1", "1.10", "1e3", "007"]


@pytest.mark.parametrize("memory", [None, 20_000])
def test_percentages_money_and_full_width_digits(memory):
    wide = str.maketrans("0123456789.", "０１２３４５６７８９．")
    values = np.tile(X, (30, 1))
    rows = [(f"{a}%", f'"${b * 100:,.2f}"', str(c).translate(wide), d) for a, b, c, d in values]
    with using(memory=memory):
        data = text("site,a,b,c,d", rows=rows, names=NAMES * 30)
    assert (data.rows.array is None) == bool(memory) and "a (%), b ($)" in str(data.notes)
    assert_allclose(data.rows.load(), values * [1, 100, 1, 1])


def test_flags_are_features_when_named():
    FRAME.assign(wet=[True, False] * 6).to_csv("t.csv")
    assert "data.columns" in str(load("t.csv").notes)
    assert list(load("t.csv", columns=["a", "wet"]).rows.load()[:, 1]) == [1, 0] * 6


@pytest.mark.parametrize("word", ["#DIV/0!", "<0.05"])
def test_a_stray_word_can_be_a_gap(word):
    rows = X.astype(object)
    rows[5, 2] = word
    with pytest.raises(UserError, match="data.gaps"):
        text("site,a,b,c,d", rows=rows)
    assert np.isnan(load("t.txt", gaps=[word]).rows.load()).nonzero() == (5, 2)


def test_a_format_in_place_of_the_suffix():
    FRAME.to_csv("t.xls")
    with pytest.raises(UserError, match="data.format"):
        load("t.xls")
    assert_array_equal(load("t.xls", format="text").rows.load(), X)
    Path("t.xls").write_text("<html><table><tr><td>1</td></tr></table></html>")
    with pytest.raises(UserError, match="HTML"):
        load("t.xls")


def test_parquet_as_spark_and_hive_leave_it():
    for folder, part in (("kind=a%20b", FRAME[:5]), ("kind=c", FRAME[5:]), ("_temporary", FRAME)):
        Path("t", folder).mkdir(parents=True)
        part.to_parquet(f"t/{folder}/000000_0")
    Path("t/_SUCCESS").touch()
    data = load("t", label="kind")
    assert list(data.labels) == ["a b"] * 5 + ["c"] * 7
    assert_array_equal(data.rows.load(), X)


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_parts_are_read_in_the_widest_type(names):
    Path("t").mkdir()
    FRAME.astype("float32").to_parquet(f"t/{names[0]}.parquet")
    (FRAME + 1e8).to_parquet(f"t/{names[1]}.parquet")
    rows = load("t").rows.load()
    assert_array_equal(rows[rows[:, 0] > 1e7], X + 1e8)


@pytest.mark.parametrize("kind", ["list", "tensor"])
def test_an_embedding_is_one_quantity(kind):
    values = X * [1, 2, 5, 10]
    make = pa.FixedShapeTensorArray.from_numpy_ndarray
    pq.write_table(pa.table({"v": make(values) if kind == "tensor" else list(values)}), "t.parquet")
    found = experiment(load("t.parquet"), k=4).model.explained_variance
    assert_allclose(found, reference(values)[0])


@pytest.mark.skipif(not hasattr(pa, "uuid"), reason="needs pyarrow 18")
def test_uuids_name_the_rows():
    ids = [uuid.UUID(int=2**127 + i) for i in range(12)]
    table = pa.table({"key": pa.array([x.bytes for x in ids], pa.uuid()), "v": list(X)})
    pq.write_table(table, "t.parquet")
    assert list(load("t.parquet").ids) == list(map(str, ids))


def test_durations_are_seconds_in_any_unit():
    seconds = np.array([3.0, 1, np.nan, 8, 2, 9] * 2)
    for unit in ("ns", "us"):
        frame = FRAME.assign(wait=pd.to_timedelta(seconds, "s").as_unit(unit))
        frame.to_parquet("t.parquet")
        assert_array_equal(load("t.parquet").rows.load()[:, 4], seconds)
        with pytest.raises(ValueError, match="NaN"):
            pcalab.PCA(1).fit(frame)


def test_a_tiff_stack_and_transparent_images():
    pixels = np.random.default_rng(0).integers(0, 256, (5, 4, 3), np.uint8)
    first, *others = map(Image.fromarray, pixels)
    first.save("t.tif", save_all=True, append_images=others)
    assert_array_equal(load("t.tif").rows.load(), pixels.reshape(5, -1))
    Image.fromarray(np.dstack([0 * pixels[0]] * 3 + [pixels[0]])).save("ink.png")
    assert_array_equal(load("ink.png").rows.load()[0], 255 - pixels[0].ravel())


def test_deep_colour_is_never_cut_in_silence():
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", 2, 1, 16, 2, 0, 0, 0)
    chunks = [header, b"IDAT" + zlib.compress(bytes(range(13))), b"IEND"]
    Path("t.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))
    assert "cut to 8 bits" in load("t.png").warnings


@pytest.mark.parametrize("name", ["t.npy", "t.parquet", "t.csv"])
def test_a_streamed_file_that_changes_fails_the_run(name):
    def write(path, values):
        frame = pd.DataFrame(values).add_prefix("v")
        save = {"npy": lambda: np.save(path, values), "parquet": lambda: frame.to_parquet(path)}
        save.get(name[2:], lambda: frame.to_csv(path))()

    values = normal(5000, 10)
    write(name, values)
    with using(memory=10**6):
        data = load(name)
        values[-100:] *= 50
        write(f"new{name}", values)
        Path(f"new{name}").replace(name)
        with pytest.raises(Failure, match="changed during the run"):
            experiment(data)
