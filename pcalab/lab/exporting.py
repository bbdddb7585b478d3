"""A model for places without pcalab: an MLflow pyfunc model, or ONNX."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ..base.errors import UserError, warn
from ..base.files import atomic
from ..fitting.model import Model
from ..fitting.program import Program, program_of
from ..tracking.aside import StoreAside
from ..tracking.store import Store

OPSET, IR_VERSION = 17, 8


def log_model(store: StoreAside, run: str, model: Model, file: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = None
        try:
            program = program_of(model)
        except UserError as error:
            warn(f"{error} So the logged model needs pcalab and that plugin installed.")
        else:
            about = {
                "operations": program.operations,
                "outputs": program.outputs,
                "levels": model.levels or {},
            }
            text = json.dumps({**about, "features": model.features, "scores": model.score_names})
            arrays: dict[str, Any] = {"about": np.frombuffer(text.encode(), np.uint8)}
            arrays |= program.constants
            np.savez(path := Path(folder, "program.npz"), **arrays)
        store.now(Store.log_model, run, file, path, model.score_names)


def write_onnx(model: Model, path: Path, arm: str | None, single: bool) -> None:
    """It computes in float64. `single` makes its input and outputs float32."""
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ImportError:
        raise UserError(
            'This needs ONNX. In the pcalab folder, run: pip install ".[onnx]"'
        ) from None

    program, kind = program_of(model), TensorProto.FLOAT if single else TensorProto.DOUBLE
    outputs = {"scores": (program.outputs["scores"], len(model.score_names))}
    if arm:
        model.predictor(arm)
        outputs["predicted"] = program.outputs[f"predicted.{arm}"], 1
    nodes = [helper.make_node("Cast", ["X"], ["rows"], to=TensorProto.DOUBLE), *_nodes(program)]
    nodes += [helper.make_node("Cast", [x], [name], to=kind) for name, (x, _) in outputs.items()]
    constants = {**program.constants, "one": np.ones(()), "across": np.ones(1, np.int64)}
    used = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "pcalab",
        [helper.make_tensor_value_info("X", kind, ["n", len(model.mean)])],
        [helper.make_tensor_value_info(name, kind, ["n", d]) for name, (_, d) in outputs.items()],
        [numpy_helper.from_array(x, name) for name, x in constants.items() if name in used],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    whole = helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="pcalab"
    )
    helper.set_model_props(whole, {"features": json.dumps(list(model.features))})
    with atomic(path) as file:
        file.write(whole.SerializeToString())


def _nodes(program: Program) -> list[Any]:
    from onnx.helper import make_node

    nodes = []
    for i, (operation, names) in enumerate(program.operations):
        out = [str(i)]
        match operation:
            case "Solve" | "NNLS":
                raise UserError(
                    f"ONNX cannot express the step {program.steps[i]}, which solves equations for "
                    "each row. Refit without it, or serve it with tracking.log_model=true."
                )
            case "Log1p":
                nodes.append(make_node("Add", [*names, "one"], [f"{i}+1"]))
                nodes.append(make_node("Log", [f"{i}+1"], out))
            case "RowSum":
                nodes.append(make_node("ReduceSum", [*names, "across"], out))
            case "Columns":
                nodes.append(make_node("Gather", names, out, axis=1))
            case _:
                nodes.append(make_node(operation, names, out))
    return nodes
