"""The reader takes Parquet files and folders as other programs write them."""

import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pcalab
from helpers import experiment, load, normal, reference

X = (50 + 10 * normal(12, 4)).round(2)
FRAME = pd.DataFrame(X, pd.Index([f"r{i}" for i in range(12)], name="site"), list("abcd"))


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
