"""All plugins share one manager, so pluggy's ordering, wrappers and blocking work across them."""

import pytest

import pcalab
from pcalab.registry.host import Host

EVALUATOR = """
from dataclasses import dataclass
from pcalab.api import Evaluation, hookimpl

@dataclass(frozen=True)
class Mine:
    name = "{name}"

    def evaluate(self, context):
        return Evaluation({{"mine": {value}}})

@hookimpl({options})
def pcalab_evaluators():
    return [Mine]
"""


@pytest.fixture
def write(tmp_path):
    def write_file(source, name="mine.py"):
        (path := tmp_path / name).write_text("from pcalab.api import hookimpl\n" + source, "utf-8")
        return str(path)

    return write_file


@pytest.fixture
def install(tmp_path, monkeypatch, request):
    """Make a module look like an installed package."""

    def install_module(name, source):
        module = f"{name}_{abs(hash(request.node.nodeid))}"
        (tmp_path / f"{module}.py").write_text("from pcalab.api import hookimpl\n" + source)
        (about := tmp_path / f"{name}-1.dist-info").mkdir()
        (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (about / "entry_points.txt").write_text(f"[pcalab]\n{name} = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install_module


def evaluator(name="mine", value=1, options=""):
    return EVALUATOR.format(name=name, value=value, options=options)


@pytest.mark.parametrize("order", [1, -1])
def test_tryfirst_wins_a_name_in_either_order(write, order):
    files = [
        write(evaluator(value=1), "a.py"),
        write(evaluator("mine", 2, "tryfirst=True"), "b.py"),
    ]
    assert pcalab.analyze("iris", evaluate=["mine"], plugins=files[::order]).metrics["mine"] == 2


def test_trylast_leaves_the_name_to_a_built_in_plugin(write):
    host = Host([write(evaluator("variance", options="trylast=True"))])
    assert host.of_kind("evaluator")["variance"].origin.is_built_in
    assert host.displaced == {}
    assert host.origins == {}


def test_a_wrapper_can_remove_and_add_plugins(write):
    source = evaluator(options="wrapper=True").replace(
        "    return [Mine]",
        "    lists = yield\n"
        "    return [[x for x in classes if x.name != 'levels'] for classes in lists] + [[Mine]]",
    )
    result = pcalab.analyze("iris", also=["mine"], plugins=[file := write(source)])
    assert "levels" not in result.params["evaluate"]
    assert result.metrics["mine"] == 1
    assert Host([file]).origins["mine"].name == file


def test_a_plugin_can_block_a_built_in_package(write):
    file = write(
        "@hookimpl\ndef pcalab_configure(manager):\n"
        "    manager.set_blocked('pcalab_plugins.evaluation.classifier')"
    )
    result = pcalab.analyze("iris", plugins=[file])
    assert "accuracy/pca" not in result.metrics
    assert "variance/retained" in result.metrics
    with pytest.raises(pcalab.UserError, match="Unknown evaluator 'classifier'"):
        pcalab.analyze("iris", evaluate=["classifier"], plugins=[file])


def test_a_blocked_package_is_never_imported(install):
    install("aaa", "@hookimpl\ndef pcalab_configure(manager): manager.set_blocked('bbb')")
    install("bbb", "1 / 0")
    assert Host().manager.problems == []


@pytest.mark.parametrize(
    "hook",
    [
        "@hookimpl\ndef pcalab_evaluators(): 1 / 0",
        "@hookimpl\ndef pcalab_evaluators(): return 5",
        "@hookimpl\ndef pcalab_evaluators(wrong): return []",
        "@hookimpl\ndef pcalab_evaluator(): return []",
        "@hookimpl\ndef pcalab_configure(manager): raise SystemExit",
        "@hookimpl(wrapper=True)\ndef pcalab_evaluators():\n    1 / 0\n    yield",
        "@hookimpl(wrapper=True)\ndef pcalab_evaluators():\n    yield\n    1 / 0",
        "@hookimpl(wrapper=True)\ndef pcalab_evaluators():\n    yield",
        "@hookimpl(hookwrapper=True)\ndef pcalab_evaluators():\n    yield\n    1 / 0",
    ],
)
def test_a_faulty_hook_costs_no_other_plugin(install, hook):
    install("faulty", hook)
    install("good", evaluator())
    host = Host()
    assert {"mine", "variance"} <= set(host.names("evaluator"))
    (problem,) = host.manager.problems
    assert problem.startswith("Plugin package faulty")


def test_an_evaluator_sees_the_plugins_of_files(write):
    source = evaluator().replace(
        '{"mine": 1}',
        '{"offered": "other" in offered("evaluator"), "built": build("other").name == "other"}',
    )
    files = [write("from pcalab.api import build, offered\n" + source)]
    files.append(write(evaluator("other"), "other.py"))
    metrics = pcalab.analyze("iris", evaluate=["mine"], plugins=files).metrics
    assert metrics["offered"] == 1
    assert metrics["built"] == 1
