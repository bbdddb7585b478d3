from helpers import normal
from pcalab.evaluation.space import Space
from pcalab_plugins.library.figures.gallery import loadings


def test_a_heat_map_names_the_method_s_scores_unless_the_run_stored_no_prefix(analyze):
    stored = analyze(normal(40, 4) ** 3, method="ica", k=2).record.space.plain()
    assert loadings(Space.read(stored), "en")[0]["columns"] == ["IC1", "IC2"]
    del stored["prefix"], stored["supervised"]
    assert loadings(Space.read(stored), "en")[0]["columns"] == ["PC1", "PC2"]


def test_axes_may_be_given_by_id(cli, folder):
    (run,) = cli("run", "data=iris", "method=lda", "evaluate=[variance]", "--json").json
    said = cli("plot", run["run_id"], "scores", "--axes", "LD2,ld1", "-o", "scores.svg")
    assert "even in pure noise" in said.err
    assert "LD2 (" in (folder / "scores.svg").read_text("utf-8")
