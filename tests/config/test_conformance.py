"""The same config folders and commands give the same jobs in pcalab and in a plain Hydra app."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

APP = """
import json, os, hydra
from hydra.core.hydra_config import HydraConfig

@hydra.main(config_path="conf", config_name="config", version_base="1.3")
def main(config):
    folder = os.path.relpath(HydraConfig.get().runtime.output_dir)
    print("JOB", json.dumps([config.k, config.seed, config.solver, folder, config.tracking.name]))

main()
"""
CALLBACK = """
from pathlib import Path
from hydra.experimental.callback import Callback

class Mark(Callback):
    def on_job_end(self, **_):
        Path("marked").touch()
"""
FILES = {
    "config.yaml": "defaults: [base, _self_]\nk: 2\nseed: 7\n",
    "more.yaml": "defaults: [config, _self_]\nsolver: svd\n",
    "grid.yaml": """
defaults: [config, _self_]
hydra: {mode: MULTIRUN, sweeper: {params: {k: '1,3'}}}
""",
    "child.yaml": "defaults: [grid, _self_]\nsolver: eig\n",
    "base.yaml": """
k: 1
seed: 0
solver: auto
evaluate: []
outputs: []
tracking: {name: plain}
hydra: {run: {dir: out}, sweep: {dir: many}}
""",
    "experiment/ks.yaml": """# @package _global_
top: 3
hydra: {mode: MULTIRUN, sweeper: {params: {k: '1,${top}', solver: 'eig,svd'}}}
""",
    "experiment/a.yaml": "# @package _global_\nk: 4\n",
    "experiment/b.yaml": "# @package _global_\nseed: 5\n",
    "experiment/sub/z.yaml": "# @package _global_\nk: 6\n",
    "../other/extra/x.yaml": "# @package _global_\nk: 8\n",
}
NAMED = "hydra.sweep.subdir=${hydra.job.override_dirname}"
COMMANDS = [
    "+experiment=ks",
    "+experiment=ks solver=eig",
    "+experiment=ks hydra.mode=RUN",
    "+experiment=ks hydra/launcher=joblib hydra.launcher.n_jobs=1",
    "-cn more",
    "-cn child",
    "+experiment=sub/z",
    "+experiment=[a,b]",
    "-m +experiment=a,b",
    "hydra.searchpath=[file://other] +extra=x",
    "-m +n=1,3 k=${n}",
    "tracking.name=${hydra:runtime.output_dir}",
    "-m k=1,2 tracking.name=${hydra:runtime.output_dir}",
    f"-m k=1,2 seed=4 {NAMED} hydra.job.config.override_dirname.exclude_keys=[seed]",
    "+hydra.job.env_set.WHO=me tracking.name=${oc.env:WHO}",
    "-m k=1,2 +hydra.job.env_set.WHO=me tracking.name=${oc.env:WHO}",
]


@pytest.fixture
def conf(folder):
    for name, text in FILES.items():
        (path := folder / "conf" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.mark.system
@pytest.mark.parametrize("command", COMMANDS)
def test_jobs_equal_those_of_a_plain_app(cli, client, conf, command):
    Path("app.py").write_text(APP)
    said = subprocess.run(
        [sys.executable, "app.py", *command.split()], capture_output=True, text=True
    )
    expected = [json.loads(x[4:]) for x in said.stdout.splitlines() if x.startswith("JOB")]
    assert expected, said.stderr
    jobs = [
        [
            *(job["params"][key] for key in ("k", "seed", "solver")),
            str(Path(job["output_dir"]).relative_to(Path.cwd())),
            client.get_run(job["run_id"]).info.run_name,
        ]
        for job in cli("run", "-cd", "conf", *command.split(), "--json").json
    ]
    assert jobs == expected


def params(said, *keys):
    return [[job["params"].get(key) for key in keys] for job in said.json]


def test_the_user_s_config_lies_under_a_sweep_and_may_choose_the_data(cli, conf):
    Path("conf/base.yaml").write_text("data: wine\nevaluate: []\noutputs: []\n")
    Path("conf/experiment/a.yaml").write_text("# @package _global_\ndata: cars\n")
    run = "run", "-cd", "conf", "--json"
    assert params(cli(*run), "data") == [["wine"]]
    assert params(cli(*run, "+experiment=a"), "data") == [["cars"]]
    assert params(cli(*run, "data=iris"), "data") == [["iris"]]
    said = cli("sweep", "spectra", "-cd", "conf", "preprocess=none", "--json")
    assert params(said, "data", "seed") == [["wine", 7]]
    Path("sw").mkdir()
    Path("sw/sibling.yaml").write_text("solver: svd\n")
    Path("sw/s.yaml").write_text("defaults: [sibling, {experiment: b}, _self_]\ndata: iris\n")
    said = cli("sweep", "sw/s.yaml", "-cd", "conf", "--json")
    assert params(said, "data", "solver", "seed", "k") == [["iris", "svd", 5, 2]]


@pytest.mark.parametrize("launcher", [[], ["hydra/launcher=joblib", "hydra.launcher.n_jobs=1"]])
def test_a_sweep_has_one_time_and_one_limit(cli, conf, launcher):
    words = "run", "-cd", "conf", "data=iris", "+experiment=ks", *launcher
    assert "limit is 3" in cli(*words, "sweep.max_jobs=3", status=2).err
    jobs = cli(*words, "hydra.sweep.dir=at/${now:%f}", "--json").json
    (folder,) = Path("at").iterdir()
    assert {Path(job["output_dir"]).parent for job in jobs} == {folder.resolve()}


@pytest.mark.parametrize("mode", [[], ["-m"]])
def test_settings_are_honoured_or_warned_of(cli, conf, mode, monkeypatch):
    Path("marking.py").write_text(CALLBACK)
    monkeypatch.syspath_prepend(Path.cwd())
    callback = "+hydra.callbacks.mark._target_=marking.Mark"
    words = "hydra.output_subdir=.hydra", "hydra.job.chdir=true", "hydra.verbose=true", callback
    said = cli("run", "-cd", "conf", "data=iris", *mode, *words)
    assert "chdir is ignored" in said.err and "hydra.verbose is ignored" in said.err
    assert mode or "Cumulative" in said.out
    assert len(list(Path().rglob("overrides.yaml"))) == 1 and Path("marked").exists()


def test_a_key_that_nothing_uses_is_still_a_mistake(cli):
    assert "Did you mean 'solver'" in cli("run", "+solvr=svd", status=2).err


@pytest.mark.system
def test_a_caller_s_own_multirun_is_untouched(conf):
    call = "    import pcalab; pcalab.run('t.csv'); print(HydraConfig.get().job.name)\n"
    Path("t.csv").write_text("a,b\n1,2\n2,5\n4,3\n")
    Path("app.py").write_text(APP.replace("    folder =", f"{call}    folder ="))
    said = subprocess.check_output([sys.executable, "app.py", "-m", "k=1,2"], text=True)
    assert said.splitlines().count("app") == 2


def test_naming_the_same_data_again_keeps_its_options_and_a_sweep_the_searchpath(cli, conf):
    Path("conf/config.yaml").write_text(
        "defaults: [{data: wine}, _self_]\ndata: {drop: [ash]}\nhydra: {searchpath: [other]}\n"
        "evaluate: []\noutputs: []\n"
    )
    assert params(cli("run", "-cd", "conf", "data=wine", "--json"), "data.drop") == [[["ash"]]]
    assert params(cli("sweep", "more", "-cd", "conf", "+extra=x", "--json"), "k") == [[8]]
