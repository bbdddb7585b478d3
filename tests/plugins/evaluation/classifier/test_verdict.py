"""Test the classifier's verdict and its confusion table."""

import numpy as np
from sklearn.datasets import load_wine, make_circles
from sklearn.decomposition import PCA
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from helpers import experiment, ids_in, message, normal

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
X, Y = load_wine(return_X_y=True)


def classify(x, y=None, **config):
    return experiment(x, y, **{"k": 2, "evaluate": ["classifier"], **config})


def opening(run):
    return run.evaluations["classifier"].findings[0]


def test_the_confusion_table():
    table = classify(X, Y, classifier={"model": "knn"}).tables["confusion"]
    predicted = cross_val_predict(make_pipeline(PCA(2), KNeighborsClassifier()), X, Y, cv=FOLDS)
    assert np.array_equal(
        np.column_stack([table[name] for name in "012"]), confusion_matrix(Y, predicted)
    )


def test_rings_open_with_chance():
    x, y = make_circles(200, factor=0.4, noise=0.05, random_state=0)
    linear = ids_in(opening(classify(x, y)))
    assert "comparison.nothing_beats_chance" in linear
    assert "classifier.try_curved" in linear
    assert opening(classify(x, y, classifier={"model": "svm"})).id == "comparison.pair"


def test_rare_classes_lead_with_balanced_accuracy():
    y = np.arange(200) < 15
    run = classify(normal(200, 4) + 2 * y[:, None], y)
    score = message("classifier.with_measure", opening(run)).arguments
    assert score["measure"].id == "classifier.balanced_accuracy"
    assert score["score"] == f"{run.metrics['balanced_accuracy/pca']:.1%}"


def test_the_cost_of_k():
    run = classify(X, Y, k=1, preprocess="standardize")
    cost = run.metrics["accuracy/pca"] - run.metrics["accuracy/raw"]
    points = message("comparison.points", run.evaluations["classifier"].findings[1])
    assert points.arguments["mean"] == f"{100 * cost:+.1f}"
    assert run.metrics["accuracy/pca_minus_raw_high"] < 0
