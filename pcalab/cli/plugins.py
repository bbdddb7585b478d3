"""List every plugin with its kind, origin, options and defaults."""

import argparse
import json

from ..config.request import add_plugin_flag


def arguments(parser: argparse.ArgumentParser) -> None:
    add_plugin_flag(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object per plugin")


def main(given: argparse.Namespace) -> int:
    from ..config.settings import warn_of_plugins
    from ..registry.hooks import KINDS
    from ..registry.host import host_for
    from ..registry.options import defaults
    from .terminal import Terminal

    terminal = Terminal()
    with terminal.working():
        host = host_for(given.plugin)
        warn_of_plugins(host)
    for kind in KINDS:
        blocks = []
        for name, (_, cls, origin) in host.by_kind[kind].items():
            options = defaults(cls) if cls.configurable else {}
            if given.json:
                entry = {"name": name, "kind": kind, "origin": origin, "options": options}
                terminal.data(json.dumps(entry) + "\n")
            prefix = "data" if kind == "source" else name
            keys = [f"{prefix}.{key}={json.dumps(value)}" for key, value in options.items()]
            summary = f"{(cls.__doc__ or '').strip().partition(chr(10))[0]} [{origin}]".strip()
            lines = [summary, " ".join(keys).replace('"', "")] if keys else [summary]
            blocks.append((f"  {name}", lines))
        if not given.json:
            terminal.line(f"{kind}s", "bold underline")
            terminal.labelled(blocks)
    return 0
