"""A check acts on proof, stops for a doubt that matters, and leaves ordinary data alone."""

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
from pcalab.base.resources import using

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
        assert decision("checks.missing_codes", data)["codes"] == str(code)
        assert_array_equal(data.rows.load(), frame.replace(code, np.nan))
    assert_array_equal(read(frame, guess=False).rows.load(), frame)
    assert not read(frame, gaps=[code]).conventions.decisions


def test_a_later_file_has_the_training_codes():
    frame = ANSWERS.copy()
    frame.iloc[[3, 9], 1] = 99
    new = ANSWERS.copy()
    new.iloc[0, :3] = [99, 99, -999]
    new.to_csv("new.csv", index=False)
    expected = new.astype(float)
    expected.iloc[0, 1] = np.nan
    assert_array_equal(read_like(read(frame), "new.csv").rows.load(), expected)


def test_a_decision_keeps_its_action_apart_from_the_way_to_undo_it():
    (total,) = read(FRAME.assign(z=X.sum(axis=1))).conventions.decisions
    assert [part.id for part in total.parts] == ["checks.summary_columns", "decisions.undo"]


def test_a_lone_odd_value_stops_the_run():
    frame = FRAME / 10
    frame.iloc[3, 1] = 99
    with pytest.raises(UserError, match=r"data.codes=\[b:99\].*data.keep=\[b\].*guess=false"):
        read(frame)
    assert_array_equal(read(frame, keep=["b"]).rows.load(), frame)
    assert_array_equal(read(frame, codes=["b:99"]).rows.load(), frame.replace(99, np.nan))


@pytest.mark.parametrize(
    ("at", "name", "values"),
    [
        (0, "East", FRAME.sum()),
        (11, "East", FRAME.sum()),
        (0, "全国", FRAME.sum() * 1.2),
        (24, "World", FRAME.sum() * 1.02),
        (0, "Mean", FRAME.mean()),
    ],
)
def test_a_summary_row(at, name, values):
    frame = with_row(FRAME, at, name, values.round(2))
    data = read(frame)
    assert decision("checks.summary_rows", data)["names"] == name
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
    monkeypatch.setattr("pcalab_plugins.sources.reading.plan.should_stream", lambda size: True)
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
        ("summary_columns", "Total", X.sum(axis=1).round()),
        ("summary_columns", "2~3", X[:, 1:3].sum(axis=1)),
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
    assert name in decision(f"checks.{id}", data).values()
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
        ("X{}", 900, 2, True),
        ("X{}", 201, 1, False),
        ("moisture_{}cm", 2, 2, False),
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
    assert decision("checks.undo_beside_spectra", data)["option"] == "data.target=sugar"


def test_a_last_total_stays_if_nothing_is_guessed(tmp_path):
    (tmp_path / "t.csv").write_text("site,a,b\nx,1,5\ny,2,3\nz,4,4\nTotal,7,12\n")
    assert [len(load(tmp_path / "t.csv", guess=guess)) for guess in (True, False)] == [3, 4]


def one_factor(n, d, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(n, 1)) + random.normal(size=(n, d))


def measured(n, d=4):
    return pd.DataFrame(one_factor(n, d)).add_prefix("v")


def draw(values, n):
    return np.random.default_rng(3).choice(values, n)


ORDINARY = {
    "a count whose name ends like a class": measured(200).assign(
        **{"Shots on target": draw(8, 200)}
    ),
    "a count of species": measured(60).assign(植物种类=1 + draw(7, 60)),
    "an item called Variety": ANSWERS.rename(columns={"q2": "Variety"}),
    "a scale of odd numbers": pd.DataFrame(draw([1, 3, 5, 7, 9], (60, 5))).add_prefix("v"),
    "weights of 0, 1, 3 and 9": pd.DataFrame(draw([0, 1, 3, 9], (60, 5))).add_prefix("v"),
    "fees": measured(200).assign(fee=draw([9, 29, 99], 200)),
    "prices": measured(40).assign(price=[999, 999, *draw(range(149, 450, 50), 38)]),
    "prices with cents": measured(40).assign(price=[99.99, *draw([9.99, 14.99, 19.99, 24.99], 39)]),
    "floors": measured(120).assign(floor=[-1, 1, 2, 3, 4, 5] * 20),
    "names that mention an ID": measured(99).assign(
        **{"Months since ID": draw(30, 99), "ID switches": draw(50, 99)}
    ),
    "temperatures": measured(12).assign(v0=range(180, 192)),
    "a constant table": 0 * measured(20) + 1,
    "a capped reading": measured(150).assign(spo2=np.minimum(99, 90 + draw(14, 150))),
    "nitric oxide": measured(12)
    .assign(v0=np.arange(12)[::-1] * 7 + 5)
    .rename(columns={"v0": "NO"}),
    "seconds": measured(40).assign(Time=draw(range(1810, 2090), 40)),
    "doses": measured(11).assign(v0=range(4, 15)),
    "an overall rating": (65 + 8 * measured(200)).round().rename(columns={"v3": "Overall"}),
    "a price and its change": FRAME.assign(change=normal(24, 1)).eval("price = e + change"),
    "rankings": pd.DataFrame({f"v{i}": 1 + np.argsort(normal(12, 4)[:, i]) for i in range(4)}),
    "properties of genes": (5 + measured(200))
    .set_axis(["dN", "dS", "breadth", "age"], axis=1)
    .set_axis(pd.Index([f"g{i}" for i in range(200)], name="gene")),
    "genes beside covariates": pd.DataFrame(20 + draw(30, (100, 250)))
    .add_prefix("gene")
    .assign(age=20 + draw(60, 100), income=draw(90_000, 100)),
}


@pytest.mark.parametrize("case", ORDINARY)
def test_what_proves_nothing_changes_nothing(case):
    data = read(ORDINARY[case])
    assert not data.conventions.decisions
    assert not data.quantity
    assert_allclose(data.rows.load(), ORDINARY[case])


def test_a_code_is_missing_only_in_the_column_that_proves_it():
    frame = ANSWERS.assign(arm=[-1, 1] * 30, change=[-1, 0, 1] * 20, grade=[5, 7, 9] * 20)
    frame.iloc[:3, 0] = -1
    frame.iloc[:3, 1] = 9
    assert np.isnan(read(frame).rows.load()).sum(axis=0).tolist() == [3, 3, *[0] * 7]


def test_a_target_keeps_its_top_value():
    frame = measured(200).assign(fee=draw([9, 29, 99], 200))
    assert_array_equal(read(frame, target="fee").targets, frame.fee)


def test_one_code_does_not_hide_another():
    frame = 10 + measured(30_000)
    frame.iloc[[25_000, 26_001], 0] = [-9999, -999]
    assert np.isnan(held(frame).rows.load()).sum() == 2


def test_a_doubt_stops_the_run_only_if_the_components_would_change():
    def with_total(width):
        parts = 50 + 10 * measured(60, width)
        return parts.assign(Total=parts.sum(axis=1) * 1.03 + normal(60, 1, seed=1)[:, 0])

    with pytest.raises(UserError, match=r"data.drop=\[Total\].*data.keep=\[Total\]"):
        read(with_total(4))
    data = read(with_total(150))
    assert "Total" in data.features
    assert not data.warnings
    assert [x.keys for x in data.decisions if x.status == "doubt"] == [{"drop": ["Total"]}]


@pytest.mark.parametrize("memory", [2e9, 24e6])
def test_a_doubt_is_weighed_in_a_table_that_is_both_long_and_wide(memory):
    def load_saved(frame):
        frame.to_parquet("t.parquet", row_group_size=300)
        with using(memory=memory):
            return load("t.parquet")

    noise = pd.DataFrame(50 + normal(1010, 1020)).add_prefix("v").add_prefix("r", axis=0)
    with pytest.raises(UserError, match=r"data.drop_rows=\[East\]"):
        load_saved(with_row(noise, 500, "East", noise.sum() * 1.01))
    # One cell cannot move the components of so many standardized columns.
    noise.iloc[7, 3] = 99
    data = load_saved(noise)
    assert (data.rows.array is None) == (memory < 1e9)
    assert [x.keys for x in data.decisions if x.status == "doubt"] == [{"codes": ["v3:99"]}]


def test_subtotals_are_found_in_any_order():
    frame = with_row(FRAME, 12, "North total", FRAME[:12].sum())
    with pytest.raises(UserError, match="North total"):
        read(frame)
    frame = with_row(frame, 25, "South total", FRAME[12:].sum())
    assert sorted(read(frame.sample(frac=1, random_state=0)).ids) == sorted(FRAME.index)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", 7 * np.arange(24)),
        ("anything", np.argsort(normal(24, 1)[:, 0]) + 1),
        ("#", np.sort([*range(1, 22), 3, 9, 15])),
    ],
)
def test_no_guessing_undoes_the_choice_of_an_id(name, values):
    frame = pd.concat([pd.Series(values, name=name), FRAME.reset_index(drop=True)], axis=1)
    assert read(frame).id_name == name
    assert read(frame, guess=False).features == list(frame)
    assert read(FRAME, guess=False).ids is None
    assert len(read(FRAME, guess=False, drop_rows=["r3"])) == 23


def test_an_id_keeps_its_zeros_and_all_its_digits():
    names = [f"0{10**18 + i}" for i in range(24)]
    assert list(read(FRAME.set_axis(pd.Index(names, name="id"))).ids) == names


def test_a_nameless_column_of_days_stops_the_run():
    days = [day for day in range(2, 104) if day % 7 not in (3, 4)]
    np.savetxt("t.csv", np.column_stack([days, one_factor(len(days), 4)]), "%g", ",")
    with pytest.raises(UserError, match="data.id=x1"):
        load("t.csv")


def test_features_in_rows_under_unknown_names_stop_the_run():
    values = 12 + 2 * normal(600, 1) + 0.5 * normal(600, 12, seed=1)
    frame = pd.DataFrame(values, [f"C{i}" for i in range(600)], list("abcdefghijkl"))
    frame.to_csv("t.csv")
    with pytest.raises(UserError, match="data.transpose=true.*data.transpose=false"):
        load("t.csv")


def test_lab_values_beside_a_numbered_curve_are_no_predictors():
    curves = normal(40, 1) + np.linspace(0, 1, 100) * normal(40, 1, seed=1)
    frame = pd.DataFrame(curves, columns=[f"x_{i:03}" for i in range(1, 101)])
    data = read(frame.assign(water=normal(40, 1, seed=2), fat=normal(40, 1, seed=3)), target="fat")
    assert data.features == list(frame)
    assert decision("checks.beside_spectra", data)["names"] == "water"


def test_an_exact_weighted_sum_gets_a_warning():
    data = read(FRAME.eval("points = 3 * a + 2 * c + e"))
    assert data.warning_ids == ["checks.weighted_sum"]
    assert "points is an exact weighted sum of a, c, e" in data.warnings


def test_many_duplicate_columns_get_a_warning():
    frame = pd.DataFrame(normal(60, 10)).add_prefix("v")
    frame = frame.join(1.5 * frame.iloc[:, :7], rsuffix="_pct")
    frame.to_csv("t.csv", index=False)
    assert "Nearly duplicate" in experiment({"name": "file", "path": "t.csv"}).warnings


def test_counts_that_are_not_normalised_get_a_warning():
    data = read(GENES)
    assert "preprocess=auto" not in " ".join(data.conventions.decisions)
    assert "no step scales the rows" in experiment(data, preprocess="top_variable", k=2).warnings
    steps = ["counts", "top_variable"]
    assert "no step scales the rows" not in experiment(data, preprocess=steps, k=2).warnings


def test_three_measurements_run_beside_any_number_of_words():
    data = read(FRAME[["a", "b", "c"]].assign(**{f"q{i}": ["yes", "no"] * 12 for i in range(6)}))
    assert data.features == ["a", "b", "c"]
    assert message("sources.unused_columns", data.notes).arguments["left_out"].startswith("q0, q1")


def test_a_spark_label_does_not_cost_the_vectors_their_scale():
    frame = pd.DataFrame({"features": list(normal(24, 6)), "label": [0.0, 1.0] * 12})
    frame.to_parquet("t.parquet")
    data = load("t.parquet")
    assert data.shared_scale
    assert not data.warnings


def faulty_table(seed):
    """Return a table with some of the faults that the checks look for."""
    random = np.random.default_rng(seed)
    n = int(random.integers(400, 900))
    frame = (50 + 5 * pd.DataFrame(one_factor(n, 5, seed))).round(2).add_prefix("v")
    rare = random.choice(n, 4, replace=False)
    extras = {
        "case": np.arange(1, n + 1),
        "Total": frame.sum(axis=1) * random.choice([1, 1.02]),
        "year": np.sort(random.integers(1990, random.choice([2020, 4000]), n)),
        "class": np.sort(random.integers(1, random.choice([4, n]), n)),
        "level": np.sort(random.integers(1, 1000, n)),
        "town": np.where(np.arange(n) < n * random.choice([0.3, 0.7]), "far", "12"),
    }
    frame.iloc[rare[:2], 0] = random.choice([-999, 99, 999])
    frame.iloc[rare[2:], 0] = -9999
    chosen = pd.DataFrame({name: x for name, x in extras.items() if random.random() < 0.6})
    return pd.concat([chosen, frame], axis=1) if len(chosen) else frame


def decided(frame, **keys):
    frame.to_csv("t.csv", index=False)
    inspection = pcalab.inspect("t.csv", **keys)
    found = [(x.status, x.keys) for x in inspection.decisions if x.status != "warning"]
    return found, [column[:3] for column in inspection.columns]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_no_decision_depends_on_order_streaming_or_test_rows(seed):
    frame = faulty_table(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pcalab_plugins.sources.formats.text.SAMPLE_CHARACTERS", 2_000)
        expected = decided(frame)
        assert decided(frame.sample(frac=1, random_state=seed)) == expected

        frame["part"] = np.where(np.arange(len(frame)) % 4, "train", "test")
        changed = frame.copy()
        numbers = frame.select_dtypes("number").columns
        changed.loc[frame.part == "test", numbers] = draw([-999, -1, 7, 2000], len(numbers))
        assert decided(changed, split="part") == decided(frame, split="part")

        patch.setattr("pcalab_plugins.sources.reading.plan.should_stream", lambda size: True)
        assert decided(frame.drop(columns="part")) == expected


def test_subtotals_of_a_transposed_table():
    counts = pd.DataFrame(20 + draw(30, (30, 12)), pd.Index(map("w{}".format, range(30)), name="w"))
    counts = counts.add_prefix("day")
    frame = counts.assign(
        first=counts.iloc[:, :6].sum(axis=1), second=counts.iloc[:, 6:].sum(axis=1)
    )
    assert_array_equal(read(frame, transpose=True).rows.load(), counts.T)


@pytest.mark.parametrize("test_rows", [10, 60])
def test_a_count_names_the_rows_however_many_are_held_out(test_rows):
    frame = measured(40 + test_rows).assign(v0=range(1, 41 + test_rows))
    data = read(frame.assign(part=["train"] * 40 + ["test"] * test_rows), split="part")
    assert data.id_name == "v0"


def test_a_later_file_loses_its_own_total_row():
    frame = with_row(FRAME, 24, "Total", FRAME.sum()).rename(lambda x: x.rstrip("0123456789"))
    frame.to_csv("new.csv")
    data = read(FRAME.rename(lambda x: "r"), test="new.csv")
    assert len(data) == 48
    assert "checks.summary_rows" in data.warning_ids


def test_late_numbers_are_found_in_any_text_column_of_a_streamed_file(monkeypatch):
    monkeypatch.setattr("pcalab_plugins.sources.reading.plan.should_stream", lambda size: True)
    frame = measured(20_000).assign(
        **dict.fromkeys("abcde", "word"), z=["ND"] * 9000 + [1.5] * 11_000
    )
    with pytest.raises(UserError, match="'z' has 'ND'"):
        read(frame)
