"""Supplementary columns are placed among the components, and take no part in the fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pcalab
from helpers import columns, message, planted, read_json

pytestmark = pytest.mark.filterwarnings("ignore::pcalab.PcalabWarning")
X = planted(90, 6, [3, 2], noise=0.5)
FRAME = pd.DataFrame(X, columns=list("abcdef"))


def test_decathlon_agrees_with_factominer(shared):
    known = read_json(shared / "methods/decathlon.reference.json")["supplementary"]
    beside = ["Rank", "Points", "Competition"]
    result = pcalab.analyze(shared / "classic/decathlon.csv", supplementary=beside, ddof=0, k=4)
    products = result.components.to_numpy() * list(known["variables"].values())
    signs = np.sign(products.sum(axis=0))
    table = result.tables["supplementary"]
    coordinates = [*known["numbers"].values(), *known["categories"].values()]
    assert_allclose(columns(table, "PC") * signs, coordinates, atol=1e-8)
    assert_allclose(columns(table, "v_PC")[2:] * signs, list(known["v_test"].values()), atol=1e-8)


def test_a_copy_lands_on_its_original_and_supplementary_rows_shape_nothing():
    frame = FRAME.assign(copy=FRAME.a, kind=["u", "v", "v"] * 30, name=[f"r{i}" for i in range(90)])
    keys = {"supplementary": ["copy", "kind"], "supplementary_rows": ["r88", "r89"]}
    result = pcalab.analyze(frame, k=2, evaluate=["supplementary"], **keys)
    without = pcalab.analyze(FRAME[:88], k=2, evaluate=[])
    coordinates = columns(result.tables["supplementary"], "PC")
    assert_allclose(coordinates[0], np.corrcoef(FRAME.a[:88], without.scores.T)[0, 1:])
    assert_allclose(coordinates[1], without.scores[::3].mean())
    assert_allclose(result.scores, without.model.transform(FRAME))


def test_a_supplementary_number_as_people_save_it(folder):
    points = (1000 + 300 * X[:, 0]).round()
    FRAME.assign(points=["-999", "NA", *(f"{x:,.0f}" for x in points[2:])]).to_csv("t.csv")
    result = pcalab.analyze("t.csv", supplementary=["points"], gaps=[-999], k=2)
    expected = np.corrcoef(points[2:], result.scores.PC1[2:])[0, 1]
    assert result.tables["supplementary"].PC1[0] == pytest.approx(expected)


def test_the_headline_gives_the_strongest_link_and_the_report_opens_on_its_component():
    scores = pcalab.analyze(FRAME, k=3, evaluate=[]).scores
    frame = FRAME.assign(kind=["u", "v", "v"] * 30, depth=scores.PC3 + 0.3 * scores.PC2)
    result = pcalab.analyze(frame, k=3, evaluate=["supplementary"], supplementary=["kind", "depth"])
    (section,) = result.record.sections
    link = message("supplementary.correlation", section.headlines).arguments
    assert (link["name"], link["axis"]) == ("depth", "PC3")
    assert link["r"] == pytest.approx(frame.depth.corr(scores.PC3))
    assert section.axes == [1, 3]
    assert section.figures[0]["rows"] == ["depth"]
