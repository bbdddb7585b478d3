"""A sure check acts and says so, an unsure one stops, and ordinary data is left alone."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import pcalab
from helpers import experiment, load, message, normal
from pcalab import UserError
from pcalab.api import build

X = (50 + 10 * normal(24, 5)).round(2)
FRAME = pd.DataFrame(X, pd.Index([f"r{i}" for i in range(24)], name="site"), list("abcde"))
ANSWERS = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (60, 6))).add_prefix("q")
GENES = pd.DataFrame(
    np.random.default_rng(0).poisson(30, (200, 6)),
    pd.Index([f"ENSG{i:011}" for i in range(200)], name="name"),
).add_prefix("mouse")


def read(frame, path="t.csv", **options):
    frame.to_csv(path, index=frame.index.name is not None)
    return load(path, **options)


def held(frame, **options):
    content, options = type(build("file")).hold(frame, options)
    return build("file", **options).load_held(content)


def decision(id, data):
    return message(id, data.conventions.decisions).arguments


def read_like(data, path):
    return type(build("file")).read_like(data.schema, path, {})


def with_row(frame, at, name, values):
    row = values.to_frame(name).T
    return pd.concat([frame[:at], row, frame[at:]]).rename_axis(frame.index.name)


DRAWS = {
    "normal": lambda random, shape: random.normal(random.choice([0, 50]), 10, shape).round(1),
    "skewed": lambda random, shape: random.lognormal(2, 1.5, shape).round(random.choice([0, 2])),
    "counts": lambda random, shape: random.poisson(random.choice([1, 3, 6, 80]), shape),
    "clumped": lambda random, shape: random.negative_binomial(1, 0.25, shape),
    "answers": lambda random, shape: random.integers(1, random.choice([3, 6, 8, 10]), shape),
}


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.sampled_from(list(DRAWS)), st.integers(3, 80), st.integers(2, 12), st.integers(0, 10**6))
def test_random_tables_are_left_alone(kind, n, d, seed):
    values = DRAWS[kind](np.random.default_rng(seed), (n, d))
    data = held(pd.DataFrame(values).add_prefix("v"))
    assert not data.conventions.decisions
    assert_array_equal(data.rows.load(), values)


def test_measurements_that_only_look_odd():
    random = np.random.default_rng(1)
    frame = FRAME.assign(
        total_phenols=random.uniform(1, 4, 24),
        age=[99, 99, *random.integers(20, 60, 22)],
        balance=[-99, *random.integers(-400, 400, 23)],
        smoker=[0, 1] * 12,
        class_size=[25, 30] * 12,
        year_built=random.integers(1950, 2020, 24),
    ).rename(index={"r5": "Total", "r6": "Max"})
    data = read(frame)
    assert not data.conventions.decisions
    assert not data.warnings
    assert_allclose(data.rows.load(), frame)


@pytest.mark.parametrize(
    ("clean", "code"),
    [(FRAME, x) for x in (-999, 9999, -9999.9, -99)] + [(ANSWERS, x) for x in (9, 99, -9, -1)],
)
def test_a_code_for_a_gap(clean, code):
    frame = clean.astype(float)
    frame.iloc[[3, 9, 11], 1] = code
    for data in (read(frame), held(frame), held(frame.to_numpy())):
        assert decision("sources.missing_codes", data)["codes"] == str(code)
        assert_array_equal(data.rows.load(), frame.replace(code, np.nan))
    assert_array_equal(read(frame, guess=False).rows.load(), frame)
    assert not read(frame, gaps=[code]).conventions.decisions


def test_new_rows_have_the_training_codes_and_no_others():
    frame = ANSWERS.copy()
    frame.iloc[[3, 9], 1] = 99
    new = ANSWERS.copy()
    new.iloc[0, :3] = [99, 99, -999]
    new.to_csv("new.csv", index=False)
    assert_array_equal(read_like(read(frame), "new.csv").rows.load(), new.replace(99, np.nan))
    assert np.isnan(read(frame, test="new.csv").rows.load()[60, 0])


def test_a_decision_keeps_its_action_apart_from_the_way_to_undo_it():
    (total,) = read(FRAME.assign(z=X.sum(axis=1))).conventions.decisions
    assert [part.id for part in total.parts] == ["sources.summary_columns", "sources.undo_keeps_it"]


def test_a_lone_odd_value_stops_the_run():
    frame = FRAME / 10
    frame.iloc[3, 1] = 99
    with pytest.raises(UserError, match=r"data.gaps=\[99\].*data.guess=false"):
        read(frame)


@pytest.mark.parametrize(
    ("at", "name", "values"),
    [
        (0, "East", FRAME.sum()),
        (11, "East", FRAME.sum()),
        (0, "全国", FRAME.sum() * 1.2),
        (24, "World", FRAME.sum() * 1.02),
        (0, "Mean", FRAME.mean()),
        (12, "North total", FRAME[:12].sum()),
    ],
)
def test_a_summary_row(at, name, values):
    frame = with_row(FRAME, at, name, values.round(2))
    data = read(frame)
    assert decision("sources.summary_rows", data)["names"] == name
    frame.to_csv("new.csv")
    for found in (data, held(frame), read_like(data, "t.csv"), read_like(data, "new.csv")):
        assert_array_equal(found.rows.load(), X)
    assert len(read(frame, guess=False)) == len(read(frame, supplementary_rows=[name])) == 25


def test_a_total_with_no_name_is_no_precedent_for_a_row_number():
    frame = with_row(FRAME, 2, "", FRAME.sum()).reset_index(drop=True)
    data = read(frame)
    FRAME.set_axis(pd.Index(range(24), name="id")).to_csv("new.csv")
    assert len(data) == len(read_like(data, "t.csv")) == len(read_like(data, "new.csv")) == 24


def test_a_row_that_is_nearly_the_sum_stops_the_run():
    frame = with_row(FRAME, 0, "East", FRAME.sum() * 1.01)
    with pytest.raises(UserError, match=r"data.drop_rows=\[East\].*data.guess=false"):
        read(frame)
    assert_array_equal(read(frame, drop_rows=["East"]).rows.load(), X)
    with pytest.raises(UserError, match="data.drop_rows.*East"):
        read(frame, drop_rows=["Eats"])


def test_a_streamed_file(monkeypatch):
    monkeypatch.setattr("pcalab_plugins.sources.reading.columns.should_stream", lambda size: True)
    frame = pd.DataFrame((50 + 10 * normal(6000, 4)).round(2)).add_prefix("v")
    frame.iloc[5000, 1] = -999
    clean = frame.replace(-999, np.nan)
    data = read(with_row(frame, 6000, "", clean.sum()).reset_index(drop=True))
    assert data.rows.array is None
    assert_array_equal(data.rows.load(), clean)


@pytest.mark.parametrize(
    ("id", "name", "values"),
    [
        ("summary_columns", "z", X.sum(axis=1)),
        ("summary_columns", "Total", X.sum(axis=1) * 1.03 + normal(24, 1, seed=1)[:, 0]),
        ("summary_columns", "平均分", X.mean(axis=1).round(1)),
        ("summary_columns", "scale_sum", X[:, 2:].sum(axis=1)),
        ("saved_scores", "FAC1_1", normal(24, 1)[:, 0]),
        ("saved_scores", "Za", (X[:, 0] - X[:, 0].mean()) / X[:, 0].std()),
        ("class_codes", "类别", [1, 2, 3] * 8),
        ("year_column", "Year", [2019, 2020, 2021] * 8),
    ],
)
def test_a_column_that_is_no_measurement(id, name, values):
    frame = FRAME.assign(**{name: values})
    data = read(frame)
    assert name in decision(f"sources.{id}", data).values()
    assert data.features == list("abcde")
    assert_array_equal(read_like(data, "t.csv").rows.load(), X)
    assert name in read(frame, guess=False).features
    assert name in read(frame, columns=["*"]).features


def test_ids_that_are_mostly_numbers():
    names = [f"{i}b" if i % 7 == 3 else str(i) for i in range(10, 34)]
    data = read(FRAME.set_axis(pd.Index(names, name="sample")))
    assert list(data.ids) == list(read_like(data, "t.csv").ids) == names


def test_empty_columns_of_an_array():
    np.save("t.npy", np.insert(X, [5, 5], np.nan, axis=1))
    data = load("t.npy", test="t.npy")
    assert_array_equal(data.rows.load(), np.vstack([X, X]))
    assert_array_equal(read_like(data, "t.npy").rows.load(), X)


def test_annotation_columns_and_an_axis_in_a_transposed_table():
    frame = FRAME.copy()
    frame.insert(0, "Start", np.arange(24) ** 2 * 1000 + 5000)
    assert_array_equal(read(frame, transpose=True).rows.load(), X.T)
    with pytest.raises(UserError, match=r"data.drop_rows=\[where\]"):
        read(frame.rename(columns={"Start": "where"}), transpose=True)
    spectra = FRAME.set_axis(pd.Index(np.geomspace(400, 2500, 24).round(1), name="at"))
    assert_array_equal(read(spectra, transpose=True).rows.load(), X.T)


def test_genes_in_rows():
    data = read(GENES)
    GENES.to_csv("new.csv")
    for found in (data, held(GENES), read_like(data, "new.csv")):
        assert_array_equal(found.rows.load(), GENES.T)
    assert data.quantity == read(GENES.T.rename_axis("mouse")).quantity == "counts"
    assert not read(GENES / 7).quantity and not read(ANSWERS).quantity
    assert len(read(GENES, transpose=False)) == len(read(GENES, guess=False)) == 200
    assert len(pcalab.analyze(GENES, k=2, evaluate=[]).scores) == 6


@pytest.mark.parametrize(
    ("form", "start", "step", "is_axis"),
    [
        ("{} nm", 900, 2, True),
        ("X{}", 900, 1, True),
        ("{}", 4000.5, -3.5, True),
        ("q{}", 1, 1, False),
        ("V{}", 1, 1, False),
        ("X{}", 1960, 1, False),
    ],
)
def test_spectra_share_a_scale(form, start, step, is_axis):
    names = [form.format(start + step * i) for i in range(60)]
    assert held(pd.DataFrame(normal(10, 60), columns=names)).shared_scale == is_axis


def test_a_correlation_matrix():
    with pytest.raises(UserError, match="data.matrix=correlation.*data.guess=false"):
        read(FRAME.corr().rename_axis("item"))


def test_a_table_of_words():
    frame = FRAME[["a", "b"]].assign(**{f"q{i}": ["yes", "no"] * 12 for i in range(5)})
    with pytest.raises(UserError, match=r"data.categorical=all.*data.columns=\[a,b\]"):
        read(frame)


def test_ranges_and_patterns():
    assert read(ANSWERS, columns=["q1:q3"]).features == ["q1", "q2", "q3"]
    assert read(ANSWERS, drop=["q0:q3"], categorical=["q5:q5"]).levels.keys() == {"q5"}
    assert list(read(ANSWERS, supplementary=["q4:q5"]).supplementary) == ["q4", "q5"]
    assert read(FRAME.set_axis(["L*", "La", "Lb", "x", "y"], axis=1), drop=["L*"]).rows.width == 4
    assert build("iris", columns=["petal*"]).load().rows.width == 2
    with pytest.raises(UserError, match=r"z\*"):
        read(ANSWERS, columns=["z*"])


def test_a_row_of_zeros_cannot_be_normalized():
    frame = FRAME.copy()
    frame.loc["r7"] = 0
    outcome = experiment(read(frame), preprocess="normalize", normalize={"by": "total"})
    assert "cannot be scaled by normalize: r7" in outcome.warnings


def test_a_number_beside_spectra_is_no_point_of_them(tmp_path):
    frame = pd.DataFrame(normal(20, 60), columns=[f"{900 + 2 * i} nm" for i in range(60)])
    frame.assign(sugar=normal(20, 1, 1)).to_csv(tmp_path / "t.csv", index=False)
    data = load(tmp_path / "t.csv")
    assert data.shared_scale and data.features == list(frame)
    assert decision("sources.beside_spectra", data)["option"] == "data.target=sugar"


def test_a_last_total_stays_if_nothing_is_guessed(tmp_path):
    (tmp_path / "t.csv").write_text("site,a,b\nx,1,5\ny,2,3\nz,4,4\nTotal,7,12\n")
    assert [len(load(tmp_path / "t.csv", guess=guess)) for guess in (True, False)] == [3, 4]
