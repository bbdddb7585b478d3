"""The contract checks that every built-in plugin passes, for your own plugin's tests.

    from pcalab.testing import check_plugin

    def test_contract():
        check_plugin(MySolver())

Each check raises `AssertionError`. Expected values come from NumPy, never from another plugin.
"""

import json
import operator
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from . import api
from .base.cache import Cache
from .config.keys import default_config
from .config.settings import read_settings
from .data import blocks
from .data.dataset import Dataset
from .data.matrix import Matrix
from .data.parts import Part
from .data.rows import Rows
from .evaluation.contracts import Evaluation
from .evaluation.figures import to_plain
from .fitting.contracts import Spectrum
from .fitting.solving import solve
from .fitting.steps import apply_steps, fit_steps
from .lab.analysis import analyze
from .registry.host import installed, shape_fault
from .registry.plugin import BASES, as_kind


def check_plugin(plugin: Any, kind: str | None = None) -> None:
    """Run the contract checks for a plugin, and raise `AssertionError` if one fails.

    Args:
        plugin: The plugin's instance.
        kind: The plugin's kind, such as "solver" or "evaluator". By default, it is the kind of the
            hook that offers the class, or else the kind that the plugin's methods fit.
    """
    kinds = [kind] if kind else _offered_as(type(plugin)) or _fitting_kinds(plugin)
    assert len(kinds) == 1 and kinds[0] in BASES, (
        f"say which kind of plugin this is with kind=. The kinds are {', '.join(BASES)}"
    )
    fault = shape_fault(kinds[0], type(plugin))
    assert fault is None, fault
    if check := _CHECKS.get(kinds[0]):  # the other kinds need inputs that only their author has
        check(as_kind(plugin, BASES[kinds[0]]))


def _offered_as(cls: type) -> list[str]:
    module = sys.modules.get(cls.__module__)
    hooks = {kind: getattr(module, f"pcalab_{kind}s", list) for kind in BASES}
    known = [kind for kind, base in BASES.items() if issubclass(cls, base)]
    return known or [kind for kind, hook in hooks.items() if cls in hook()]


def _fitting_kinds(plugin: Any) -> list[str]:
    """Return the kinds whose methods the plugin has all of, or else those that it has some of."""
    kinds = {kind: base.__abstractmethods__ for kind, base in BASES.items() if base.configurable}
    has = {kind: [name in dir(plugin) for name in methods] for kind, methods in kinds.items()}
    return [kind for kind in has if all(has[kind])] or [kind for kind in has if any(has[kind])]


def _planted(n: int, d: int, rank: int = 3) -> np.ndarray:
    """Return positive, read-only values with `rank` strong directions over a little noise."""
    random = np.random.default_rng(0)
    directions = np.linalg.qr(random.standard_normal((d, rank)))[0].T
    signal = random.standard_normal((n, rank)) * np.linspace(9, 5, rank) @ directions
    values = signal + 0.1 * random.standard_normal((n, d)) + 50
    values.flags.writeable = False
    return values


def _streamed(values: np.ndarray) -> Rows:
    pieces = np.split(values, [3, 3, len(values) // 2])
    return Rows([Part(partial(blocks.slices, x), len(x)) for x in pieces], values.shape[1])


def _check_source(source: Any) -> None:
    first, second = source.load(), source.load()
    assert isinstance(first, Dataset), "load() must return a Dataset"
    assert sum(block.shape[0] for block in first.rows) == len(first), "part sizes must be true"
    assert first.fingerprint == second.fingerprint, "two loads must give the same data"


def _check_preprocessor(plugin: Any) -> None:
    values = np.array(_planted(60, 20))
    if plugin.imputer:
        values[::7, 3] = np.nan
    values.flags.writeable = False
    (step,), rows = fit_steps([plugin], Rows.of(values), 1)
    result = rows.load()
    assert np.isfinite(result).all(), "the result must be finite"
    names = plugin.names(api.numbered("x", 20), step.state)
    assert len(names) == result.shape[1], "`names` must name each column that it gives"
    assert all(x.dtype.kind in "fiub" for x in step.state.values()), "state must be numeric arrays"
    assert_allclose(
        apply_steps([step], values[:1]), result[:1], err_msg="a row must not depend on the others"
    )
    assert_allclose(fit_steps([plugin], _streamed(values), 1)[1].load(), result, 1e-7, 1e-9)
    if plugin.sparse:
        from_sparse = apply_steps([step], sparse.csr_array(values))
        assert_allclose(blocks.dense(from_sparse), result, 1e-9, 1e-12)
    if plugin.imputer:
        seen = ~np.isnan(values)
        assert_array_equal(result[seen], values[seen], "observed cells must not change")
    elif plugin.inverts:
        assert_allclose(plugin.invert(result, step.state), values, 1e-9)


def _check_solver(solver: Any) -> None:
    for shape in ((80, 12), (12, 40)):
        values = _planted(*shape)
        _, singular, right = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
        for rows in (Rows.of(values), Rows.of(sparse.csr_array(values)), _streamed(values)):
            found, again = (solve(solver, Matrix(rows), 3) for _ in range(2))
            vectors = found.vectors[:, :3]
            assert_allclose(found.values[:3], singular[:3] ** 2 / (len(values) - 1), 1e-6)
            assert_allclose(np.abs(right[:3] @ vectors), np.eye(3), atol=1e-4)
            assert_allclose(vectors.T @ vectors, np.eye(3), atol=1e-8)
            assert_allclose(again.vectors, found.vectors, atol=1e-10, err_msg="use a seed")


def _check_method(method: Any) -> None:
    rows = np.abs(_planted(80, 6)) + 1
    rows.flags.writeable = False
    labels = np.argsort(np.argsort(rows[:, 0])) // 20
    outcomes = [api.Outcomes(api.as_text(labels), rows[:, 1], None)] if method.supervised else []
    state = method.fit(rows, 3, *outcomes)
    assert all(np.asarray(x).dtype.kind in "fiub" for x in state.values()), (
        "the state must be arrays"
    )
    scores = method.transform(rows, state)
    assert scores.shape in [(80, k) for k in (1, 2, 3)], (
        "it must give at most k scores for each row"
    )
    assert np.isfinite(scores).all() and scores.std(axis=0).any(), (
        "its scores must be finite, and vary"
    )
    close = partial(np.allclose, atol=1e-6 * np.abs(scores).max())
    assert close(method.transform(rows[7:8], state), scores[7:8]), "it must treat each row alone"
    assert close(method.transform(rows, method.fit(rows, 3, *outcomes)), scores), "it needs a seed"
    if method.sparse:
        stored = scipy.sparse.csr_array(rows)
        assert close(method.transform(stored, state), scores), "sparse rows must score alike"
        again = method.transform(rows, method.fit(stored, 3, *outcomes))
        assert np.allclose(np.abs(again), np.abs(scores), atol=1e-3 * np.abs(scores).max()), (
            "sparse rows must give the same fit"
        )
    if method.inverts:
        error = np.square(method.invert(scores, state) - rows).mean()
        assert error < rows.var(axis=0).mean(), "invert must do better than the mean"


def _check_rule(rule: Any) -> None:
    values = _planted(300, 12)
    eigenvalues = np.linalg.eigvalsh(np.cov(values.T))[::-1]
    spectrum = Spectrum(eigenvalues, True, Matrix(Rows.of(values)))
    k = rule.choose(spectrum)
    assert isinstance(k, int | np.integer) and 0 <= k <= 12, "a whole spectrum must give a count"
    assert rule.choose(spectrum) == k, "use a seed"


def _check_evaluator(evaluator: Any) -> None:
    values = _planted(90, 16)
    labels = values[:, 0] > np.median(values[:, 0])
    data = Dataset(
        "planted",
        Rows.of(values),
        labels=labels,
        image_shape=(4, 4),
        targets=values[:, 0],
        supplementary={"beside": values[:, 1]},
    )
    settings = read_settings(default_config() | {"k": 3, "preprocess": "none"}, installed())
    settings.plugins.extend(installed().build(name, {}) for name in evaluator.uses)
    found, again = (evaluator.evaluate(settings.context(data, Cache(1e8))) for _ in range(2))
    assert isinstance(found, Evaluation), "evaluate() must return an Evaluation"
    assert found.metrics or found.findings or found.tables or found.figures, "it found nothing"
    for name, value in found.metrics.items():
        assert np.isfinite(value), f"{name} must be a finite number"
        assert "seconds" in name or np.isclose(value, again.metrics[name]), f"{name} needs a seed"
    for name in found.declared:
        assert name in found.metrics, f"{name} is declared, but is not among the metrics"
    for name, table in found.tables.items():
        assert len({len(column) for column in table.values()}) == 1, f"{name} has uneven columns"
    json.dumps(to_plain(found.figures), allow_nan=False)


def _check_output(output: Any) -> None:
    result = analyze(_planted(60, 5), k=2, evaluate=[])
    with tempfile.TemporaryDirectory() as folder:
        output.write(result, Path(folder))
        wrote = any(Path(folder).iterdir())
    assert wrote or not output.applies(result), "write() must put its files into the given folder"


def _check_engine(engine: Any) -> None:
    with engine.start() as reduce:
        if reduce is not None:
            tasks = [partial(pow, i, 2) for i in range(10)]
            assert reduce(tasks, operator.add, lambda done: None) == 285


_CHECKS = {
    "source": _check_source,
    "preprocessor": _check_preprocessor,
    "solver": _check_solver,
    "method": _check_method,
    "rule": _check_rule,
    "evaluator": _check_evaluator,
    "output": _check_output,
    "engine": _check_engine,
}
