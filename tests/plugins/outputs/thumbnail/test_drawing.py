"""The small picture of a run."""

import re
from xml.etree import ElementTree

import numpy as np

from helpers import normal, survey
from pcalab_plugins.outputs.thumbnail.drawing import thumbnail


def test_a_component_past_k_is_marked(analyze):
    assert "not kept" in thumbnail(analyze(normal(40, 8), k=1).record)


def test_a_single_axis_is_a_strip_whatever_the_order_of_the_rows(analyze):
    rising = np.arange(200)[:, None] + normal(200, 3)
    picture = thumbnail(analyze(rising, k=1, method="ica").record)
    across, up = np.array(re.findall(r"M(\d+) (\d+)h", picture), int).T
    assert len(up) == 200
    assert abs(np.corrcoef(across, up)[0, 1]) < 0.3


def test_every_job_has_a_picture_in_mlflow(cli, client, folder):
    survey().assign(site=["<甲>\x01", "b&c"] * 30).to_csv("t.csv", index=False)
    for job in cli("run", "-m", "t.csv", "data.label=site", "k=1,2", "--json").json:
        picture = ElementTree.parse(client.download_artifacts(job["run_id"], "summary.svg", folder))
        text = " ".join(picture.getroot().itertext())
        assert "<甲>" in text
        assert f"accuracy/pca {job['metrics']['accuracy/pca']:.1%}" in text
        assert sum(x.get("d").count("M") for x in picture.iterfind(".//{*}path")) == 60
