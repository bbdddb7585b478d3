"""The methods paragraph describes what the run really did."""

import re

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris, load_wine

import pcalab

WINE = load_wine(as_frame=True)
FRAME = WINE.data.iloc[::2, :6].reset_index(drop=True)

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")


def paragraph(data, **keys):
    return pcalab.analyze(data, **{"k": 2, "evaluate": [], **keys}).record.methods


def test_it_gives_the_kernel_and_the_gamma_that_was_chosen():
    gamma = 1 / np.median(pdist(FRAME / FRAME.std(), "sqeuclidean"))
    stated = re.search(r"kernel = rbf, gamma = ([\d.]+)", paragraph(FRAME, method="kernel_pca"))
    assert float(stated[1]) == pytest.approx(gamma, rel=0.02)


def test_it_does_not_say_that_nmf_centres():
    assert "centred" not in paragraph(FRAME, method="nmf")


def test_only_a_pca_of_categories_is_called_a_correspondence_analysis():
    answers = FRAME.gt(FRAME.median()).replace({True: "yes", False: "no"})
    mca = paragraph(answers, categorical=list(answers))
    assert "multiple correspondence" in mca
    assert "unit variance" not in mca
    kernel = paragraph(answers, categorical=list(answers), method="kernel_pca")
    assert "correspondence" not in kernel


def test_it_describes_the_folds_and_the_weights():
    frame = FRAME.assign(kind=WINE.target.to_numpy()[::2], w=1 + np.arange(len(FRAME)) % 3)
    keys = {"label": "kind", "cv": {"folds": 3, "repeats": 2}}
    compared = paragraph(frame, evaluate=["classifier"], **keys)
    assert re.search("3-fold cross-validation.*stratified by class.*repeated 2 times", compared)
    weighted = paragraph(frame, weights="w", **keys)
    assert "weighted by w." in weighted
    assert "cross-validation" not in weighted


def test_it_describes_the_reading_the_rule_and_serial_folds():
    iris = load_iris(as_frame=True)
    frame = iris.data.assign(kind=iris.target, remark=["dry", "wet"] * 75)
    text = paragraph(frame, label="kind", k="kaiser", evaluate=["classifier"], cv={"serial": True})
    assert "left out (text): remark" in text
    assert "(Kaiser, 1960)" in text
    assert "kind by logistic regression" in text
    assert "blocks of consecutive" in text
    assert "stratified" not in text
