"""Write a saved model as ONNX: rows in; scores, predictions and distances out."""

import argparse

from ..base.errors import listing
from ..base.remote import locate
from ..config.request import add_plugin_flag
from .store_arguments import add_words


def arguments(parser: argparse.ArgumentParser) -> None:
    add_words(parser, "MODEL")
    parser.add_argument("-o", "--output", type=locate, required=True, metavar="OUT.onnx")
    parser.add_argument("--float32", action="store_true", help="take and give float32")
    parser.add_argument("--predict", action="store_true", help="fail unless it can predict")
    parser.add_argument("--arm", help="predict by another arm, such as pca, pls or raw")
    add_plugin_flag(parser)


def main(given: argparse.Namespace) -> int:
    from ..lab.applying.onnx import write_onnx
    from .model_arguments import read_inputs
    from .terminal import Terminal

    terminal = Terminal()
    with terminal.working():
        model = read_inputs(given, suffixes=[".onnx"]).model
        if given.predict:
            model.predictor(given.arm)
        outputs = write_onnx(model, given.output, given.arm, given.float32)
    terminal.line(
        f"Wrote {given.output}. Its input X takes {'float32' if given.float32 else 'float64'} rows "
        f"of {listing(model.features, 6)}, with NaN for a gap. It gives {listing(outputs, 6)}."
    )
    return 0
