import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as SkLda
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers import experiment, load, normal
from pcalab import UserError
from pcalab.api import corrected_interval
from pcalab_plugins.evaluation.classifier.logistic import Logistic
from pcalab_plugins.library.comparison.scores import in_points
from pcalab_plugins.library.discriminant import Lda


def classify(x, y, **config):
    return experiment(x, y, **{"k": 2, "evaluate": ["classifier"], **config})


def accuracy(model, x, y):
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return np.mean(cross_val_predict(model, x, y, cv=folds) == y)


def alternating(n):
    return np.arange(n) % 2


@pytest.mark.parametrize(
    ("name", "steps"),
    [
        ("logistic", [StandardScaler(), LogisticRegression()]),
        ("svm", [StandardScaler(), SVC()]),
        ("knn", [KNeighborsClassifier()]),
        ("lda", [SkLda()]),
    ],
)
def test_arms_equal_scikit_learn_pipelines(name, steps):
    x, y = load_wine(return_X_y=True)
    options = {"model": name, "shrinkage": 0}
    metrics = classify(x, y, preprocess="standardize", classifier=options).metrics
    for arm, reducer in (("pca", PCA(2)), ("lda", SkLda(n_components=2)), ("raw", "passthrough")):
        expected = accuracy(make_pipeline(StandardScaler(), reducer, *steps), x, y)
        assert metrics[f"accuracy/{arm}"] == pytest.approx(expected)
        assert metrics[f"train_accuracy/{arm}"] > 0.9 and metrics[f"fit_seconds/{arm}"] > 0
    assert metrics["accuracy/chance"] == 71 / 178
    assert metrics["balanced_accuracy/chance"] == pytest.approx(1 / 3)


def test_logistic_on_wide_rows_equals_the_plain_fit():
    y = alternating(40)
    x = normal(40, 300) + 0.3 * y[:, None]
    expected = accuracy(make_pipeline(StandardScaler(), LogisticRegression()), x, y)
    assert classify(x, y).metrics["accuracy/raw"] == expected


def hard_cases(seed):
    y = alternating(200)
    yield np.column_stack([normal(200, 4, seed), y]), y
    y = alternating(125)
    yield normal(125, 100, seed) + 0.4 * y[:, None], y
    y = alternating(400)
    x = normal(400, 5, seed) @ normal(5, 100, seed) + 0.01 * normal(400, 100, seed)
    x[:, :30] += 0.02 * y[:, None]
    yield x, y


def assert_strong(x, y):
    best = max(accuracy(lda, x, y) for lda in (SkLda(), SkLda("lsqr", "auto")))
    metrics = classify(x, y).metrics
    assert min(metrics["accuracy/lda_classifier"], metrics["accuracy/lda"]) >= best - 0.02


@pytest.mark.parametrize("seed", range(3))
def test_lda_is_as_good_as_the_better_of_plain_and_shrunk(seed):
    for x, y in hard_cases(seed):
        assert_strong(x, y)


def test_lda_is_strong_on_crabs(shared):
    data = load(shared / "classic/crabs.csv", label="group")
    assert_strong(data.rows.load(), data.labels)


def test_lda_forms_no_square_matrix_of_wide_data():
    x = normal(30, 6000)
    tracemalloc.start()
    Lda().fit(x, alternating(30))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * x.nbytes


@pytest.mark.parametrize("d", [58, 2000])
def test_noise_leaves_every_arm_near_chance(d):
    metrics = classify(normal(60, d), alternating(60), k=10).metrics
    for arm in ("pca", "lda", "raw", "chance", "lda_classifier"):
        assert 0.3 <= metrics[f"accuracy/{arm}"] <= 0.7


def test_the_verdict_does_not_depend_on_units():
    x, y = load_wine(return_X_y=True)
    small, large = (classify(x * unit, y, k=3).metrics for unit in (1e-6, 1e3))
    assert [small[key] for key in small if "accuracy" in key] == pytest.approx(
        [large[key] for key in large if "accuracy" in key]
    )


def test_stripes_are_mixed_by_pc1_and_separated_by_lda():
    run = classify({"name": "stripes"}, None, k=1)
    assert run.metrics["accuracy/pca"] < 0.6 and run.metrics["accuracy/lda"] > 0.99
    assert run.metrics["accuracy/pca_minus_lda_high"] < 0
    assert run.evaluations["classifier"].findings[0].startswith("LDA does better")


def test_the_interval_is_nadeau_and_bengio_s():
    scores = np.array([0.02, -0.01, 0.05, 0.0, 0.04])
    half = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * scores.var(ddof=1))
    assert_allclose(
        corrected_interval(scores, np.ones(5), 1 / 4), 0.02 + np.array([0, -half, half])
    )
    assert corrected_interval(np.full(5, 0.1), np.ones(5), 1 / 4, 1e-4).low < 0.09


def test_tiny_data_gives_a_result_or_a_reason():
    run = classify(np.array([[0.0], [1], [1]]), [0, 1, 1], k=1)
    assert "classifier was skipped" in run.warnings
    lonely = classify(normal(21, 3), [*alternating(20), 2])
    assert 0 <= lonely.metrics["accuracy/pca"] <= 20 / 21


def test_rows_with_no_label_stay_in_the_pca_and_out_of_the_classifier():
    y = alternating(60)
    run = classify(normal(60, 3) + 9 * y[:, None], [None] * 10 + list(y[10:]))
    assert run.model.n_samples == 60
    assert run.evaluations["classifier"].tables["classifier"]["rows"].sum() == 50
    assert run.metrics["accuracy/pca"] == 1


@pytest.mark.parametrize(
    ("labels", "cause"), [(normal(50, 1)[:, 0], "continuous"), (["a"] * 50, "only one class")]
)
def test_labels_that_are_not_classes_are_refused(labels, cause):
    with pytest.raises(UserError, match=cause):
        classify(normal(50, 3), labels)


def test_many_rows_are_sampled_and_it_says_so():
    run = classify(normal(300, 3), alternating(300), classifier={"max_rows": 100})
    assert "sample of 100 of the 300" in run.evaluations["classifier"].findings[-1]


@pytest.mark.parametrize("classes", [2, 3, 12])
@pytest.mark.parametrize("shape", [(150, 8), (3000, 50)])
def test_logistic_regression_reaches_scikit_learn_s_optimum(classes, shape):
    y = np.arange(shape[0]) ** 2 % 97 % classes
    x = normal(*shape) @ normal(shape[1], shape[1], 1) + normal(classes, shape[1], 2)[y]
    x = StandardScaler().fit_transform(x)
    exact = LogisticRegression(solver="newton-cg", tol=1e-9, max_iter=500).fit(x, y)
    assert_allclose(Logistic().fit(x, y).predict_proba(x), exact.predict_proba(x), atol=0.02)


def test_an_interval_s_end_shows_its_side_of_zero():
    assert in_points((-0.009, -0.017, -0.0002)) == "-0.9 points (95% interval -1.7 to -0.02)"
    assert in_points((-1e-17, -0.011, 0.011)) == "+0.0 points (95% interval -1.1 to +1.1)"
