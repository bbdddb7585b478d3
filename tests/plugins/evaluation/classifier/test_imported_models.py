"""Test the user's own classifier and the user's scorers."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from helpers import experiment, normal
from pcalab import UserError

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
X, Y = load_wine(return_X_y=True)


def classify(x, y=None, **config):
    return experiment(x, y, **{"k": 2, "evaluate": ["classifier"], **config})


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
    predicted = cross_val_predict(model, x, y, cv=LeaveOneOut(), method="decision_function")
    assert run.metrics["roc_auc/raw"] == pytest.approx(roc_auc_score(y, predicted), abs=0.005)
    assert run.metrics["accuracy/chance"] == 0.5


def test_a_score_that_the_model_cannot_give_is_a_warning():
    run = classify(X, Y, classifier={"model": "svm", "scores": ["roc_auc_ovr", "f1"]})
    ids = [id for id in run.warning_ids if id.startswith("classifier.")]
    assert ids == ["classifier.needs_probabilities", "classifier.not_scored"]
    assert not [name for name in run.metrics if name.startswith(("roc_auc_ovr", "f1"))]


def test_class_weights_go_by_the_labels():
    params = {"class_weight": {1: 50}, "max_depth": 1}
    run = classify(
        X, Y + 1, classifier={"model": "sklearn.tree.DecisionTreeClassifier", "params": params}
    )
    predicted = cross_val_predict(
        DecisionTreeClassifier(**params, random_state=0), X, Y + 1, cv=FOLDS
    )
    assert run.metrics["accuracy/raw"] == np.mean(predicted == Y + 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "os.getcwd"}, "not the class of a scikit-learn estimator"),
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
