"""A model as ONNX."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from pcalab.api import Model, Schema, Symbol, UserError, warn
from pcalab.api.export import CannotExport, Program, Tracer, atomic, needed

OPSET, IR_VERSION = 17, 8
_CONSTANTS = {"one": np.ones(()), "across": np.ones(1, np.int64), "no text": np.array("", object)}


def write_onnx(model: Model, path: Path, arm: str | None, single: bool) -> list[str]:
    """It computes in float64. `single` makes its numbers float32. Returns the outputs' names."""
    try:
        from onnx import TensorProto, helper, numpy_helper
    except ImportError:
        raise UserError(
            'This needs ONNX. In the pcalab folder, run: pip install ".[onnx]"'
        ) from None

    program = Program()
    rows, blank = _encoded(Symbol(program, "input"), model.inputs)
    tracer = Tracer(model, rows)
    outputs = {"scores": tracer.scores}
    for head in model.usable_heads(arm):
        try:
            outputs |= tracer.columns(head)
        except CannotExport as error:
            warn(f"{error} Its columns are left out.")
    # This opset cannot join text.
    outputs = {n: x for n, x in outputs.items() if program.operations[int(x.name)][0] != "Listed"}
    empty = blank.where(np.nan, tracer.fault).isnan()

    number = TensorProto.FLOAT if single else TensorProto.DOUBLE
    last_nodes, described, ends = [], [], [empty.name]
    for name, symbol in outputs.items():
        if symbol.kind == "text":
            kind = TensorProto.STRING
            last_nodes.append(
                helper.make_node("Where", [empty.name, "no text", symbol.name], [name])
            )
        else:
            is_flag = symbol.kind == "flag"
            kind = TensorProto.BOOL if is_flag else number
            symbol = empty.where(0, symbol.where(1, 0)) if is_flag else empty.where(np.nan, symbol)
            last_nodes.append(helper.make_node("Cast", [symbol.name], [name], to=kind))
        width = len(model.score_names) if name == "scores" else 1
        described.append(helper.make_tensor_value_info(name, kind, ["n", width]))
        ends.append(symbol.name)

    nodes = [helper.make_node("Cast", ["X"], ["input"], to=TensorProto.DOUBLE)]
    nodes += [node for i in needed(program.operations, ends) for node in _nodes(program, i)]
    nodes += last_nodes
    used = {name for node in nodes for name in node.input}
    constants = {name: x for name, x in (program.constants | _CONSTANTS).items() if name in used}
    graph = helper.make_graph(
        nodes,
        "pcalab",
        [helper.make_tensor_value_info("X", number, ["n", len(model.features)])],
        described,
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    whole = helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="pcalab"
    )
    helper.set_model_props(whole, {"features": json.dumps(model.features)})
    with atomic(path) as file:
        file.write(whole.SerializeToString())
    return list(outputs)


def _encoded(x: Symbol, schema: Schema) -> tuple[Symbol, Symbol]:
    """What `Schema.encode` makes of an array, and which rows are blank."""
    count = len(schema.numbers)
    is_number = np.arange(len(schema.names)) < count
    rows = x
    if schema.levels:
        sizes = [len(known) for known in schema.levels.values()]
        indicators = x.columns(np.arange(count, len(schema.features)))
        to_codes = np.zeros((sum(sizes), len(schema.names)))
        columns = count + np.repeat(np.arange(len(sizes)), sizes)
        to_codes[np.arange(sum(sizes)), columns] = [i + 1 for size in sizes for i in range(size)]
        numbers = x.columns(np.arange(len(schema.names))) * is_number
        rows = numbers + indicators @ to_codes - ~is_number
    for code, columns in schema.conventions.missing_codes(schema.names, schema.levels):
        rows = rows.equals(np.where(columns, code, np.nan)).where(np.nan, rows)
    known = rows.isnan().where(0, is_number).sum()
    if schema.levels:
        named = [bool(level) for levels in schema.levels.values() for level in levels]
        known = known + (indicators * named).sum()
    return rows, known.equals(0)


def _nodes(program: Program, i: int) -> list[Any]:
    from onnx.helper import make_node

    operation, names = program.operations[i]
    out, inner = [str(i)], f"{i} inner"
    match operation:
        case "Solve" if size := len(program.constants[names[2]]):
            return _elimination(program, i, size)
        case "Solve" | "NNLS":
            raise UserError(
                f"ONNX cannot express the {program.owners[i]}, which solves equations for each "
                "row. Refit without it, or serve it with tracking.log_model=true."
            )
        case "Log1p":
            return [make_node("Add", [*names, "one"], [inner]), make_node("Log", [inner], out)]
        case "RowSum":
            return [make_node("ReduceSum", [*names, "across"], out)]
        case "RowMax":
            return [make_node("ReduceMax", names, out, axes=[1])]
        case "Columns":
            return [make_node("Gather", names, out, axis=1)]
        case "Best":
            x, choices = names
            # ONNX holds text as objects, and only a float can be NaN for an empty row.
            is_text = program.constants[choices].dtype.kind in "UO"
            program.constants[choices] = program.constants[choices].astype("O" if is_text else "d")
            best = make_node("ArgMax", [x], [inner], axis=1)
            return [best, make_node("Gather", [choices, inner], out)]
        case "Nearest":
            x, count, values = names
            return [
                make_node("TopK", [x, count], [f"{i} smallest", inner], largest=0),
                make_node("Gather", [values, inner], [f"{i} values"]),
                make_node("ReduceSum", [f"{i} values", "across"], out, keepdims=0),
            ]
    return [make_node(operation, names, out)]


def _elimination(program: Program, i: int, size: int) -> list[Any]:
    """Gauss and Jordan's, on each row's matrix with its right side as a last column."""
    from onnx.helper import make_node

    nodes: list[Any] = []

    def node(operation: str, *inputs: Any, **attributes: Any) -> str:
        name = f"{i}.{len(nodes)}"
        arrays = {f"{name} constant {j}": x for j, x in enumerate(inputs) if not isinstance(x, str)}
        program.constants |= {key: np.asarray(x) for key, x in arrays.items()}
        names = [x if isinstance(x, str) else f"{name} constant {j}" for j, x in enumerate(inputs)]
        nodes.append(make_node(operation, names, [name], **attributes))
        return name

    flat, right, _ = program.operations[i][1]
    sides = node("Reshape", flat, [-1, size, size]), node("Reshape", right, [-1, size, 1])
    both = node("Concat", *sides, axis=2)
    for j, unit in enumerate(np.eye(size)[..., np.newaxis]):
        row = node("Gather", both, [j], axis=1)
        row = node("Div", row, node("Gather", row, [j], axis=2))
        others = node("Mul", both, 1 - unit)
        factors = node("Sub", node("Gather", others, [j], axis=2), unit)
        both = node("Sub", others, node("Mul", factors, row))
    solved = node("Gather", both, size, axis=2)
    return [*nodes, make_node("Identity", [solved], [str(i)])]
