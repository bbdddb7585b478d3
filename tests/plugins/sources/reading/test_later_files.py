"""A file for a saved model is read as the training data was, with one row out for each row in."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import pcalab
from helpers import experiment, load, message, normal
from pcalab.api import Notation, build
from pcalab.base.errors import collect_warnings
from pcalab.base.resources import using
from pcalab.lab.applying.reading import read_for
from pcalab.registry.host import installed

NAN = np.nan


def write(name, text):
    Path(name).write_text(text, "utf-8")
    return name


def trained(text="id,a,b\np,1.5,2\nq,2.5,1\nr,4,7\n", **options):
    return load(write("train.csv", text), **options).schema


def read(schema, path, **options):
    with collect_warnings():
        return build("file").read_like(schema, path, options)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("id,b,a\nu,2,1\n,,\nv,4,3\n\n\n", [[1, 2], [NAN, NAN], [3, 4]]),
        ("id,b,a\n,,\nu,2,1\n\nv,4,3\n,,\n", [[NAN, NAN], [1, 2], [3, 4], [NAN, NAN]]),
        ("id,b,a\nu,2,1\nv,4,3\nSite 5,,\n", [[1, 2], [3, 4], [NAN, NAN]]),
        ("id,b,a\nu,2,1\nv,4,3\n,,\nSource: us,,\n", [[1, 2], [3, 4]]),
    ],
)
def test_blank_rows_are_kept(text, expected):
    data = read(trained(), write("new.csv", text))
    assert_array_equal(data.rows.load(), expected)
    assert data.origin is None and list(data.features) == ["a", "b"]


@pytest.mark.parametrize("memory", [2e9, 2e6])
@pytest.mark.parametrize("width", [1, 2])
def test_blank_rows_of_a_long_file(width, memory):
    values = normal(60_000, width).round(4)
    values[[0, 7, 31_000, 59_990]] = NAN
    header = ",".join("ab"[:width])
    lines = [",".join(map(str, row)).replace("nan", "") for row in values.tolist()]
    path = write("new.csv", "\n".join([header, *lines, "", ""]))
    schema = trained(columns=list("ab"[:width]))
    with using(memory=memory):
        data = read(schema, path)
    assert_array_equal(data.rows.load(), values)


def test_a_blank_row_of_a_sheet():
    book = openpyxl.Workbook()
    for row in [["a", "b"], [1, 2], [None, None], [3, 4], ["", ""]]:
        book.active.append(row)
    book.save("new.xlsx")
    assert_array_equal(read(trained(), "new.xlsx").rows.load(), [[1, 2], [NAN, NAN], [3, 4]])


@pytest.mark.parametrize(
    "cells, options, expected",
    [
        (["1,500", "2"], {}, [1.5, 2]),
        (["1,500", "2.5"], {}, [1500, 2.5]),
        (["1,500", "2"], {"decimal": "."}, [1500, 2]),
    ],
)
def test_the_training_decimal_mark_settles_what_is_unclear(cells, options, expected):
    schema = trained("a;b\n1,5;2\n2,25;1\n4;7\n")
    frame = pd.DataFrame([cells], columns=["a", "b"])
    frame.to_csv("new.csv", index=False)
    frame.to_parquet("new.parquet")
    for path in ("new.csv", "new.parquet"):
        assert_array_equal(read(schema, path, **options).rows.load(), [expected])


def test_conventions_and_roles():
    text = "id;a;b;on;kind;y\np;1,5%;2;True;u;1,125\nq;2%;-9,5;False;v;2,125\nr;4%;7;True;u;3\n"
    options = {"columns": ["a", "b", "on"], "gaps": ["-9,5"], "decimal": ","}
    data = load(write("train.csv", text), label="kind", target="y", **options)
    assert_array_equal(data.targets, [1.125, 2.125, 3])
    conventions = data.conventions
    assert conventions.notation == Notation(",", ("-9,5",))
    assert conventions.units == {"a": "%", "on": Notation.FLAG}
    assert json.loads(json.dumps(conventions.options)) == conventions.options
    new = read(data.schema, write("new.csv", "KIND,y,on,B,a,id\nv,0.5,false,-9.50,2.5%,s\n"))
    assert_array_equal(new.rows.load(), [[2.5, NAN, 0]])
    assert (new.features, *new.ids, *new.labels, *new.targets) == (["a", "b", "on"], "s", "v", 0.5)


def test_codes_of_one_column():
    schema = trained()
    schema = replace(schema, conventions=replace(schema.conventions, codes={"b": [9]}))
    assert_array_equal(read(schema, write("new.csv", "a,b\n9,9\n")).rows.load(), [[9, NAN]])


def test_text_columns_of_a_frame_honour_the_decimal_mark():
    frame = pd.DataFrame({"a": ["1,500", "2,250", "4,125"], "b": [1.125, 2.125, 7.125]})
    model = pcalab.analyze(frame, decimal=",", preprocess="none", k=1, evaluate=[]).model
    assert_allclose(model.mean, [2.625, 10.375 / 3])


@pytest.mark.parametrize("durations, expected", [("seconds", 1.5), ("stored", 1500)])
def test_durations(durations, expected):
    pd.DataFrame({"t": np.array([1500, 20], "m8[ms]")}).to_parquet("train.parquet")
    Path("new.parquet").write_bytes(Path("train.parquet").read_bytes())
    schema = load("train.parquet", durations=durations).schema
    assert read(schema, "new.parquet").rows.load()[0, 0] == expected


@pytest.mark.parametrize("transparent, expected", [("white", 255), ("ignore", 40)])
def test_transparent_pixels(transparent, expected):
    for name in ("train.png", "new.png"):
        Image.new("LA", (2, 2), (40, 0)).save(name)
    schema = load("train.png", transparent=transparent).schema
    assert_array_equal(read(schema, "new.png").rows.load(), [[expected] * 4])


def test_a_test_file_in_another_unit_is_refused():
    write("train.csv", "a,b\n50.1%,2\n20.5%,1\n40%,7\n")
    with pytest.raises(pcalab.UserError, match=r"is in \$, but in training it was in %"):
        load("train.csv", test=write("test.csv", "a,b\n$50.7,2\n"))


def test_every_entry_point_reports_an_impossible_value_and_reads_it_as_missing():
    frame = pd.DataFrame(10 + normal(60, 1) + normal(60, 3, seed=1), columns=list("abc")).round(3)
    train = frame[:50]
    coded = frame[50:].assign(b=[-999, *frame.b[51:]])
    coded.to_csv("new.csv", index=False)
    keys = {"k": 2, "evaluate": []}
    model = pcalab.analyze(train, **keys).model
    expected = model.transform(coded.replace(-999, NAN))
    split = ["train"] * 50 + ["test"] * 10
    entry_points = [
        lambda: model.apply(coded).to_numpy(),
        lambda: read_for(model.inputs, "new.csv", {}, installed()).rows.load(),
        lambda: pcalab.analyze(train, test="new.csv", **keys).scores.to_numpy()[50:],
        lambda: pcalab.analyze(pd.concat([train, coded]), split=split, **keys).scores.to_numpy()[
            50:
        ],
    ]
    for entry_point in entry_points:
        with collect_warnings() as warnings:
            found = entry_point()
        assert message("conventions.impossible", warnings).arguments == {
            "values": "-999",
            "columns": "b",
        }
        assert_allclose(found if found.shape[1] == 2 else model.transform(found), expected)


def test_a_large_code_in_a_new_row_is_reported_and_kept():
    model = pcalab.analyze(50 + normal(40, 3), k=3, evaluate=[]).model
    with collect_warnings() as warnings:
        scores = model.transform([[50, 9999, 50]])
    assert message("conventions.kept", warnings)
    assert_allclose(model.inverse_transform(scores), [[50, 9999, 50]])


def test_an_impossible_target_in_a_test_file_is_missing():
    frame = pd.DataFrame(10 + normal(60, 3), columns=list("aby"))
    frame[50:].assign(y=[-999, *frame.y[51:]]).to_csv("new.csv", index=False)
    frame[:50].to_csv("train.csv", index=False)
    outcome = experiment({"name": "file", "path": "train.csv", "test": "new.csv", "target": "y"})
    assert np.flatnonzero(np.isnan(outcome.data.targets)).tolist() == [50]
    assert "-999 in y" in outcome.warnings
