"""Write a saved model as ONNX: rows in, scores out, with its gaps filled and its steps included."""

import argparse
from pathlib import Path

from ..base.errors import listing
from ..config.request import add_plugin_flag
from .helpers.logged import add_words


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "MODEL")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.onnx")
    parser.add_argument("--float32", action="store_true", help="take and give float32")
    parser.add_argument("--predict", action="store_true", help="add the output `predicted`")
    parser.add_argument("--arm", help="predict by pca (the default), pls or raw")
    add_plugin_flag(parser)


def main(given: argparse.Namespace) -> int:
    from ..lab.exporting import write_onnx
    from .helpers.saved import read_inputs
    from .helpers.terminal import Terminal

    terminal, arm = Terminal(), given.arm or ("pca" if given.predict else None)
    with terminal.working():
        model = read_inputs(given, suffixes=[".onnx"]).model
        write_onnx(model, given.output, arm, given.float32)
    terminal.line(
        f"Wrote {given.output}. Its input X takes {'float32' if given.float32 else 'float64'} rows "
        f"of {listing(model.features, 6)}, with NaN for a gap."
    )
    return 0
