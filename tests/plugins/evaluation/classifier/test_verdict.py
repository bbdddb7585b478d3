"""The user's own classifier and scores, and what a verdict opens with."""

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_circles
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from helpers import experiment, normal
from pcalab import UserError

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
X, Y = load_wine(return_X_y=True)


def classify(x, y=None, **config):
    return experiment(x, y, **{"k": 2, "evaluate": ["classifier"], **config})


def opening(run):
    return run.evaluations["classifier"].findings[0]


def test_own_model_and_scores_equal_scikit_learn_s():
    scores = ["f1_macro", "roc_auc_ovr", "neg_log_loss"]
    path = "sklearn.ensemble.RandomForestClassifier"
    run = classify(
        X, Y, classifier={"model": path, "params": {"n_estimators": 7}, "scores": scores}
    )
    forest = RandomForestClassifier(7, random_state=0)
    for name in scores:
        expected = cross_val_score(forest, X, Y, cv=FOLDS, scoring=name).mean()
        assert run.metrics[f"{name}/raw"] == pytest.approx(expected)
    assert run.metrics["roc_auc_ovr/chance"] == 0.5


def test_scores_are_pooled_where_a_fold_lacks_a_class():
    y = np.arange(30) % 2
    x = normal(30, 3) + y[:, None]
    run = classify(x, y, cv={"folds": "loo"}, classifier={"scores": ["roc_auc"]})
    model = make_pipeline(StandardScaler(), LogisticRegression())
    said = cross_val_predict(model, x, y, cv=LeaveOneOut(), method="decision_function")
    assert run.metrics["roc_auc/raw"] == pytest.approx(roc_auc_score(y, said), abs=0.005)
    assert run.metrics["accuracy/chance"] == 0.5


def test_a_score_that_the_model_cannot_give_is_a_warning():
    run = classify(X, Y, classifier={"model": "svm", "scores": ["roc_auc_ovr", "f1"]})
    assert "roc_auc_ovr was not scored" in run.warnings and "f1 was not scored" in run.warnings


def test_class_weights_go_by_the_labels():
    params = {"class_weight": {1: 50}, "max_depth": 1}
    run = classify(
        X, Y + 1, classifier={"model": "sklearn.tree.DecisionTreeClassifier", "params": params}
    )
    said = cross_val_predict(DecisionTreeClassifier(**params, random_state=0), X, Y + 1, cv=FOLDS)
    assert run.metrics["accuracy/raw"] == np.mean(said == Y + 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "os.getcwd"}, "not the class of a scikit-learn classifier"),
        ({"model": "sklearn.svm.SVR"}, "not the class of a scikit-learn classifier"),
        ({"model": "sklearn.svm.Nothing"}, "cannot be imported"),
        ({"model": "forest"}, "or an import path"),
        ({"model": "sklearn.svm.SVC", "params": {"trees": 1}}, "trees.*classifier.params"),
        ({"model": "sklearn.svm.SVC", "params": {"C": -1}}, "'C'.*classifier.params"),
        ({"scores": ["f1_makro"]}, "Did you mean 'f1_macro'"),
    ],
)
def test_mistakes(options, cause):
    with pytest.raises(UserError, match=cause):
        classify(X, Y, classifier=options)


def test_the_confusion_table():
    table = classify(X, Y, classifier={"model": "knn"}).tables["confusion"]
    said = cross_val_predict(make_pipeline(PCA(2), KNeighborsClassifier()), X, Y, cv=FOLDS)
    assert np.array_equal(
        np.column_stack([table[name] for name in "012"]), confusion_matrix(Y, said)
    )


def test_rings_open_with_chance():
    x, y = make_circles(200, factor=0.4, noise=0.05, random_state=0)
    assert opening(classify(x, y)).startswith("Nothing beats chance")
    assert "chance" not in opening(classify(x, y, classifier={"model": "svm"}))


def test_rare_classes_lead_with_balanced_accuracy():
    y = np.arange(200) < 15
    run = classify(normal(200, 4) + 2 * y[:, None], y)
    assert f"{run.metrics['balanced_accuracy/pca']:.1%} balanced accuracy" in opening(run)


def test_the_cost_of_k():
    run = classify(X, Y, k=1, preprocess="standardize")
    cost = run.metrics["accuracy/pca"] - run.metrics["accuracy/raw"]
    assert f"{100 * cost:+.1f} points" in run.evaluations["classifier"].findings[1]
    assert run.metrics["accuracy/pca_minus_raw_high"] < 0


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_knn_with_three_rows_a_class(classes):
    y = np.repeat(np.arange(classes), 3)
    run = classify(normal(len(y), 3) + 100 * y[:, None], y, classifier={"model": "knn"})
    assert run.metrics["accuracy/pca"] == 1 and "fewer than 5 neighbours" in run.warnings


def test_a_continuous_label_points_to_the_target():
    with pytest.raises(UserError, match="data.target"):
        classify(normal(50, 3), normal(50, 1)[:, 0])
