"""Which keys of a run become MLflow's params."""

import pytest

ANALYSIS = set("data missing preprocess center ddof solver method k whiten evaluate seed".split())


@pytest.fixture
def options(cli, client):
    """Run a command, and return for each run the params that not every run has."""

    def logged(*words):
        runs = [client.get_run(x["run_id"]) for x in cli("run", *words, "--json").json]
        assert all(run.data.params.keys() >= ANALYSIS for run in runs)
        return [run.data.params.keys() - ANALYSIS - {"solver_used"} for run in runs]

    return logged


def test_a_plain_run_logs_no_option(options, folder):
    (folder / "table.csv").write_text("a,b\n1.5,2.1\n2.5,1.2\n4.1,7.3\n3.2,0.4\n")
    assert options("table.csv", "seed=3") == [{"data.path"}]


def test_changed_keys_swept_keys_and_a_chosen_plugin_s_options_are_logged(options):
    words = "data=iris", "evaluate=[variance]", "outputs=[]", "solver=randomized", "elbow.window=9"
    default, other = options("-m", *words, "cv.folds=5,3", "k=2")
    assert default == other
    assert default >= {"cv.folds", "elbow.window", "randomized.tolerance"}
    assert default.isdisjoint({"language", "cv.repeats"})
