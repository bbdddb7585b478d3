"""A user's config group with the name of a key adds choices to that key."""

import pytest

QUICK = ["-cd", "conf", "data=iris", "evaluate=[]", "outputs=[]", "--json"]
LISTED = "defaults: [{solver: fast}, _self_]\n"
BY_HYDRA = ["hydra.output_subdir=.hydra"]  # Hydra's own launcher then composes the jobs.
FAST = "solver: randomized\nrandomized:\n  oversamples: 3\nseed: 7\n"


@pytest.fixture
def conf(folder):
    for group in ("solver", "k"):
        (folder / "conf" / group).mkdir(parents=True)
    (folder / "conf/solver/fast.yaml").write_text(f"# @package _global_\n{FAST}")
    (folder / "conf/k/few.yaml").write_text("k: 1\n")
    return folder / "conf"


def chosen(cli, *words):
    runs = cli("run", *words, *QUICK).json
    return [tuple(run["params"][key] for key in ("solver", "seed", "k")) for run in runs]


@pytest.mark.parametrize(
    ("config", "launcher"),
    [("solver: eig\n", []), (LISTED, []), ("", BY_HYDRA), (LISTED, BY_HYDRA)],
)
def test_the_group_adds_to_the_built_in_choices(cli, conf, config, launcher):
    if config:
        (conf / "config.yaml").write_text(config)
    naming = "hydra.sweep.subdir=${hydra.job.override_dirname}"
    runs = chosen(cli, "-m", "solver=svd,fast", "k=few,2", naming, *launcher)
    assert sorted(runs) == [
        ("randomized", 7, 1),
        ("randomized", 7, 2),
        ("svd", 0, 1),
        ("svd", 0, 2),
    ]


def test_single_runs_and_typed_options(cli, conf):
    assert chosen(cli, "solver=svd", "k=3") == [("svd", 0, 3)]
    assert chosen(cli, "seed=1", "solver=fast", "k=3") == [("randomized", 1, 3)]
    assert chosen(cli, "+solver=fast", "k=3") == [("randomized", 7, 3)]
    assert chosen(cli, "++solver=svd", "k=3") == [("svd", 0, 3)]
    (conf / "solver/power.yaml").write_text("seed: 4\n")
    assert chosen(cli, "solver=power", "k=1") == [("power", 4, 1)]
    assert "Did you mean 'svd'" in cli("run", "solver=svdd", *QUICK, status=2).err
