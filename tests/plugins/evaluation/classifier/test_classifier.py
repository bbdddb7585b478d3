import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as SkLda
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from helpers import experiment, ids_in, load, message, normal
from pcalab import UserError
from pcalab.api import Dataset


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
        assert metrics[f"train_accuracy/{arm}"] > 0.9
        assert metrics[f"fit_seconds/{arm}"] > 0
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
    assert run.metrics["accuracy/pca"] < 0.6
    assert run.metrics["accuracy/lda"] > 0.99
    assert run.metrics["accuracy/pca_minus_lda_high"] < 0
    winner = message("comparison.winner", run.evaluations["classifier"].findings[0])
    assert winner.arguments == {"first": "LDA", "second": "PCA"}


def test_tiny_data_gives_a_result_or_a_reason():
    run = classify(np.array([[0.0], [1], [1]]), [0, 1, 1], k=1)
    assert "run.skipped" in run.warning_ids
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
    note = message("validation.sample", run.evaluations["classifier"].findings[-1])
    assert note.arguments == {"sampled": 100, "total": 300}


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_knn_with_three_rows_a_class(classes):
    y = np.repeat(np.arange(classes), 3)
    run = classify(normal(len(y), 3) + 100 * y[:, None], y, classifier={"model": "knn"})
    assert run.metrics["accuracy/pca"] == 1
    assert "classifier.fewer_neighbours" in run.warning_ids


def test_a_continuous_label_points_to_the_target():
    with pytest.raises(UserError, match="data.target"):
        classify(normal(50, 3), normal(50, 1)[:, 0])


def test_the_few_labelled_rows_of_many_are_all_used():
    x = normal(400_000, 3)
    labels = np.full(400_000, "", object)
    labels[::4000] = "a"
    labels[1::4000] = "b"
    x[::4000] += 100
    run = classify(Dataset("many", x, labels=labels), None, k=1)
    assert run.tables["classifier"]["rows"].sum() == 200
    assert run.metrics["accuracy/pca"] == 1


@pytest.mark.parametrize("method", ["lda", "pls"])
def test_a_supervised_method_gives_chance_on_noise(method):
    run = classify(normal(80, 300), alternating(80), method=method, k=3)
    assert run.metrics["train_accuracy/method"] > 0.95
    assert 0.3 < run.metrics["accuracy/method"] < 0.67
    findings = run.evaluations["classifier"].findings
    names = {"lda": "LDA", "pls": "method=pls"}
    assert message("comparison.pair", findings).arguments["first"] == names[method]
    # method=lda repeats the baseline, so PCA is compared with LDA only once.
    assert ids_in(findings).count("comparison.pair") == (1 if method == "lda" else 2)


@pytest.mark.parametrize("method", ["lda", "pls"])
def test_a_supervised_method_honours_groups(method):
    samples = np.repeat(np.arange(50), 3)
    replicates = normal(50, 200)[samples] + 0.05 * normal(150, 200, 1)

    def accuracy_with(groups):
        data = Dataset("test", replicates, labels=samples % 2, groups=groups, shared_scale=True)
        return classify(data, None, method=method, k=3).metrics["accuracy/method"]

    assert accuracy_with(groups=np.arange(150)) > 0.9
    assert accuracy_with(groups=samples) < 0.7


def test_params_are_swept_and_logged(cli):
    words = "run", "-m", "data=wine", "k=2", "classifier.model=sklearn.tree.DecisionTreeClassifier"
    more = "classifier.params={min_samples_leaf:2}", "classifier.params.max_depth=1,4"
    said = cli(*words, *more, "--json")
    stump, tree = said.json
    assert stump["metrics"]["accuracy/pca"] < 0.7 < tree["metrics"]["accuracy/pca"]
    assert tree["params"]["classifier.params.min_samples_leaf"] == 2
    assert "no effect" not in said.err
    assert not any(cli("rerun", tree["run_id"], "--json").json[0]["changes"].values())
