"""Repeat a logged run from its config, and say whether data, versions and numbers are the same."""

import argparse
import json
import math
import tempfile
from pathlib import Path
from typing import Any

from ..base.errors import listing
from ..config.request import Request, add_plugin_flag
from .helpers.logged import add_words, exactly, split_store

TOLERANCE = 1e-9


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "RUN [key=value]")
    add_plugin_flag(parser)
    parser.add_argument("--json", action="store_true", help="print the new run, with `changes`")


def main(given: argparse.Namespace) -> int:
    from ..config.overrides import literal
    from ..lab.execute import execute, raise_if_failed
    from ..results.record import INPUT_KEYS, parse_record, result_of
    from ..tracking.store import open_store
    from .helpers.terminal import Terminal

    terminal = Terminal()
    names, overrides, uri = split_store(given.words)
    store = open_store(uri, create=False)
    run_id = store.find(exactly(names, "RUN")[0]).info.run_id
    old = parse_record(store.fetch(run_id, "result.json"))
    # A relative path still counts from the first run's folder, unless the data has moved with it.
    for key in INPUT_KEYS:
        path = old["params"].get(key)
        if isinstance(path, str) and not Path(path).expanduser().exists():
            overrides.insert(0, f"{key}={literal(str(Path(old['working_dir'], path)))}")
    overrides.append(f"tracking.uri={literal(store.uri)}")
    # A server's log was perhaps written by someone else, and must not choose code to run here.
    plugins = given.plugin or [
        file for file in old["plugins"] if store.path and Path(file).exists()
    ]
    if old["plugins"] and not plugins:
        terminal.note(f"The run used plugin files; add --plugin for: {listing(old['plugins'])}")

    with tempfile.TemporaryDirectory() as folder, terminal.working():
        config = Path(folder, "config.yaml")
        config.write_bytes(store.fetch(run_id, "config.yaml"))
        request = Request(overrides, plugins=plugins, config_file=config, rerun_of=run_id)
        (new,) = execute(request).records
    terminal.warnings(new["warnings"])
    raise_if_failed(new)
    found = changes(old, new)
    if given.json:
        terminal.data(json.dumps({**result_of(new), "changes": found}) + "\n")
        return 0
    blocks = [
        (part.capitalize(), [f"changed: {x}" for x in found[part]] or ["the same"])
        for part in found
    ]
    terminal.labelled([*blocks, ("New run", [new["run_id"]])])
    return 0


def changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, list[str]]:
    data = []
    if old["fingerprint"] != new["fingerprint"]:
        before, after = (f"{r['n_samples']:,} × {r['n_features']:,}" for r in (old, new))
        data.append(f"the values, names or labels differ (it was {before}, and is {after})")
    versions = [
        f"{package} {number} → {new['versions'].get(package)}"
        for package, number in old["versions"].items()
        if number != new["versions"].get(package)
    ]
    was, now = _numbers(old), _numbers(new)
    numbers = [
        f"{name} {was[name]:.10g} → {now.get(name, math.nan):.10g}"
        for name in was
        if not math.isclose(was[name], now.get(name, math.nan), rel_tol=TOLERANCE, abs_tol=1e-12)
    ]
    if len(numbers) > 12:
        numbers[12:] = [f"{len(numbers) - 12} more"]
    return {"data": data, "versions": versions, "numbers": numbers}


def _numbers(record: dict[str, Any]) -> dict[str, float]:
    """What should repeat: not times, nor the rounding that a residual measures."""
    unstable = ("seconds", "solver/")
    metrics = {k: v for k, v in record["metrics"].items() if not any(x in k for x in unstable)}
    ratios = record["explained_variance_ratio"]
    return {
        **metrics,
        "log10 of PC1's variance": math.log10(record["explained_variance"][0]),
        **{f"PC{i}'s share": ratio for i, ratio in enumerate(ratios, 1)},
    }
