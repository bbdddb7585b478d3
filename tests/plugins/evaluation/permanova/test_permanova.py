from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from helpers import experiment, ids_in, message, normal, read_json
from pcalab.api import Dataset, Design, UserError
from pcalab_plugins.evaluation.permanova.linear_model import LinearModel, indicators
from pcalab_plugins.evaluation.permanova.permutation_test import PermutationTest


def run(x, labels, groups=None, **adjust):
    data = Dataset("test", x, labels=labels, groups=groups, annotations=adjust, shared_scale=True)
    outcome = experiment(data, k=1, evaluate=["permanova"], permanova={"adjust": list(adjust)})
    evaluation = outcome.evaluations["permanova"]
    metrics = {name.split("/")[1]: value for name, value in evaluation.metrics.items()}
    return metrics, evaluation.findings


def residual(x, *columns):
    model = np.column_stack([np.ones(len(x)), *columns])
    return np.square(x - model @ np.linalg.lstsq(model, x, rcond=None)[0]).sum()


@pytest.mark.parametrize(("width", "form"), [(3, np.array), (90, np.array), (90, sparse.csr_array)])
def test_f_and_r2_are_those_of_least_squares(width, form):
    x = normal(40, width).clip(0)
    labels, batch, site = np.random.default_rng(1).integers(3, size=(3, 40))
    age = normal(40, 1, seed=2)[:, 0]
    others = [np.eye(3)[batch], np.eye(3)[site], age]
    reduced = residual(x, *others)
    full = residual(x, *others, np.eye(3)[labels])
    metrics, findings = run(form(x), labels, batch=batch, site=site, age=age)
    assert metrics["f"] == pytest.approx((reduced - full) / 2 / (full / 32))
    assert metrics["r2"] == pytest.approx((reduced - full) / residual(x))
    assert message("permanova.covariates", findings).arguments == {"names": "age"}


def test_few_arrangements_are_all_counted():
    x = normal(9, 1)
    labels = np.array([0, 1, 0, 1, 1, 0, 1, 0, 1])
    f = stats.f_oneway(x[labels == 0, 0], x[labels == 1, 0]).statistic
    picks = map(list, combinations(range(9), 4))
    every = np.array([stats.f_oneway(x[i, 0], np.delete(x, i)).statistic for i in picks])
    metrics, findings = run(x, labels)
    assert metrics["f"] == pytest.approx(f)
    assert metrics["p"] == pytest.approx(np.mean(every >= f - 1e-9))
    assert message("permanova.arrangements", findings).arguments == {"count": 126}


@pytest.mark.parametrize("pairs", [4, 6])
def test_pairs_limit_p(pairs):
    labels = np.tile([0, 1], pairs)
    pair = np.repeat(np.arange(pairs), 2)
    x = normal(2 * pairs, 5) + 9 * labels[:, None] + 50 * normal(pairs, 5, seed=1)[pair]
    for metrics, findings in (run(x, labels, pair=pair), run(x, labels, groups=pair)):
        assert metrics["p"] == 2 / 2**pairs
        assert ("permanova.small_design" in ids_in(findings)) == (pairs == 4)


def test_numbered_pairs_are_no_covariate():
    _, findings = run(normal(60, 3), np.tile([0, 1], 30), pair=np.repeat(np.arange(30), 2))
    evidence = message("permanova.evidence", findings).arguments
    assert evidence["label_df"] == 1
    assert evidence["residual_df"] == 29


def test_numbered_pairs_stay_pairs_in_a_sample():
    rows = np.arange(400)
    data = Dataset("test", normal(400, 2), labels=rows % 2, annotations={"pair": rows // 2})
    options = {"adjust": ["pair"], "max_rows": 150}
    outcome = experiment(data, evaluate=["permanova"], permanova=options)
    findings = outcome.evaluations["permanova"].findings
    assert message("permanova.within_factors", findings).arguments["names"] == "pair"


def test_repeats_of_few_subjects_are_no_evidence():
    subject = np.repeat(np.arange(6), [5, 9, 7, 8, 6, 10])
    metrics, findings = run(normal(45, 4) + 9 * (subject > 2)[:, None], subject > 2, groups=subject)
    assert metrics["p"] == 0.1
    assert "permanova.small_design" in ids_in(findings)


def test_copies_with_other_labels_hide_no_difference():
    labels = np.repeat([0, 1], 30)
    x = np.repeat(normal(30, 4), 2, axis=0) + 3 * labels[:, None]
    labels[::10] = 1 - labels[::10]
    metrics, findings = run(x, labels)
    assert metrics["p"] < 0.01
    assert message("permanova.of_groups", findings).arguments["sets"] == 30


@pytest.mark.parametrize("scale", [1, 3])
def test_unequal_spread_is_named(scale):
    labels = np.repeat([0, 1], 30)
    _, findings = run(normal(60, 4) * np.where(labels, scale, 1)[:, None], labels)
    assert ("permanova.unequal_spreads" in ids_in(findings)) == (scale == 3)


@pytest.mark.parametrize("case", ["plain", "batch", "covariate", "whole groups", "inside groups"])
def test_noise_is_rejected_one_time_in_twenty(case):
    random = np.random.default_rng(0)
    rejected = []
    for seed in range(400):
        block = np.repeat(np.arange(12), np.tile([2, 3, 4], 4))
        labels = random.random(36) < np.where(block % 2, 0.75, 0.25)
        if case == "whole groups":
            labels = random.permutation(12)[block] < 5
        age = (labels + random.normal(size=36))[:, None]
        x = random.normal(size=(36, 4))
        if case == "covariate":
            x += 3 * age
        elif case != "plain":
            x += 3 * random.normal(size=(12, 4))[block] + 5 * (block % 2)[:, None]
        factors = [block] if case == "batch" else []
        model = LinearModel(indicators(labels * 1), factors, age[:, : int(case == "covariate")])
        test = PermutationTest.of(model, Design(36, block if "groups" in case else None), x)
        rejected.append(test.run(x, 99, seed).p <= 0.05)
    assert 0.02 < np.mean(rejected) < 0.08


def test_the_column_is_claimed_from_a_file(cli):
    table = pd.DataFrame(normal(24, 3), columns=list("abc"))
    table.assign(kind=["u", "v"] * 12, run=np.arange(24) // 8).to_csv("t.csv", index=False)
    words = ["run", "t.csv", "data.label=kind", "evaluate=[permanova]"]
    out = cli(*words, "permanova.adjust=[run]").out
    assert "3 features" in out
    assert "F(1, 20)" in out


def test_an_absent_column_is_an_error():
    with pytest.raises(UserError, match="batch"):
        experiment(
            normal(8, 2), [0, 1] * 4, evaluate=["permanova"], permanova={"adjust": ["batch"]}
        )


def test_mite_matches_vegan(shared):
    reference = read_json(shared / "jobs/mite.reference.json")
    table = pd.read_csv(shared / "jobs/mite.csv", index_col=0)
    x = table.select_dtypes("number").to_numpy(float)
    data = Dataset("mite", x, labels=table.Topo, annotations={"Shrub": table.Shrub.fillna("None")})
    for case, adjust in (("alone", []), ("adjusted", ["Shrub"])):
        keys = {"evaluate": ["permanova"], "permanova": {"adjust": adjust}}
        outcome = experiment(data, k=3, preprocess="hellinger", **keys)
        for name in ("f", "r2"):
            expected = reference[case][name]
            assert outcome.metrics[f"permanova/{name}"] == pytest.approx(expected, abs=1e-6)
        assert outcome.metrics["permanova/p"] < 0.01
    shares = outcome.model.explained_variance_ratio[:3]
    np.testing.assert_allclose(shares, reference["ratios"], atol=1e-6)
