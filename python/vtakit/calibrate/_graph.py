"""A float model in a form that is easy to edit, and a way to look at its tensors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper
from tqdm import tqdm

from ..errors import Error

Array = NDArray[Any]
RUNTIME_DOMAIN = "com.microsoft"


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    found = (helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)


def operand(node: NodeProto, index: int) -> str:
    """The name of an optional input, or "" if it is absent."""
    return str(node.input[index]) if index < len(node.input) else ""


@contextmanager
def running_the_model() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's exceptions have no narrower common base.
        raise Error(f"ONNX Runtime cannot run the model: {error}") from None


def open_session(
    model: onnx.ModelProto, threads: int, save_simplified: str = "", *, simplify: bool = True
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Higher levels bring in operators that only ONNX Runtime knows.
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = (
        levels.ORT_ENABLE_BASIC if simplify else levels.ORT_DISABLE_ALL
    )
    options.optimized_model_filepath = save_simplified
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # NumPy needs the cores between two runs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with running_the_model():
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )


def join(names: Iterable[str], links: Iterable[list[str]]) -> list[list[str]]:
    """Divides names into the smallest groups that keep each list of `links` together."""
    group_of = {name: [name] for name in names}
    for linked in links:
        merged = list(dict.fromkeys(name for each in linked for name in group_of[each]))
        group_of.update(dict.fromkeys(merged, merged))
    return list({group[0]: group for group in group_of.values()}.values())


@dataclass(frozen=True)
class Trial:
    """What a model is run on, and how."""

    batches: Array
    threads: int = 0
    progress: bool = False


class Graph:
    """A model's nodes in order and its constants as arrays, with the samples to run it on."""

    def __init__(self, model: onnx.ModelProto, trial: Trial) -> None:
        self._source = model
        self._trial = trial
        self.opset: int = max(each.version for each in model.opset_import if not each.domain)
        self.nodes = list(model.graph.node)
        self.constants = {
            each.name: numpy_helper.to_array(each) for each in model.graph.initializer
        }
        self._input = next(each for each in model.graph.input if each.name not in self.constants)
        self.input: str = self._input.name
        self.outputs: list[str] = [each.name for each in model.graph.output]

        results = [name for node in self.nodes for name in node.output if name]
        self._names = {self.input, *self.constants, *results}
        first = next(self.run(results, "shapes"))
        floats = {name for name in first if getattr(first[name], "dtype", None) == np.float32}
        # The activations: float tensors that depend on the input's values, not just on its shape.
        self.shapes: dict[str, tuple[int, ...]] = {self.input: first[self.input].shape}
        for node in self.nodes:
            if self.activations(node.input):
                self.shapes |= {name: first[name].shape for name in node.output if name in floats}
        self.index()

    def index(self) -> None:
        """Finds each tensor's writer and readers. Call it after changing the nodes."""
        self.writer = {name: node for node in self.nodes for name in node.output if name}
        self.readers: dict[str, list[NodeProto]] = {name: [] for name in self.shapes}
        for node in self.nodes:
            if node.op_type not in ("Shape", "Size"):
                for name in self.activations(node.input):
                    self.readers[name].append(node)

    def activations(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.shapes]

    def only_reader(self, name: str) -> NodeProto | None:
        readers = self.readers[name]
        return readers[0] if len(readers) == 1 and name not in self.outputs else None

    def scalar(self, name: str) -> float | None:
        """The value of a constant that has just one."""
        values = self.constants.get(name)
        return float(values.item()) if values is not None and values.size == 1 else None

    def bounds(self, node: NodeProto) -> tuple[float, float] | None:
        """The limits of a Relu, or of a Clip by constants. None for any other node."""
        if node.op_type == "Relu":
            return 0, np.inf
        low, high = operand(node, 1), operand(node, 2)
        if node.op_type != "Clip" or {low, high} - {""} - self.constants.keys():
            return None
        return (
            self.constants[low].item() if low else -np.inf,
            self.constants[high].item() if high else np.inf,
        )

    def new_name(self, wanted: str) -> str:
        while wanted in self._names:
            wanted += "_"
        self._names.add(wanted)
        return wanted

    def add_constant(self, wanted_name: str, values: Array) -> str:
        name = self.new_name(wanted_name)
        self.constants[name] = values
        return name

    def model(self, nodes: list[NodeProto]) -> onnx.ModelProto:
        """A model of `nodes`, with this one's input and outputs and the constants they read."""
        read = {name for node in nodes for name in node.input}.union(self.outputs)
        constants = [
            numpy_helper.from_array(values, name)
            for name, values in self.constants.items()
            if name in read
        ]
        source = self._source
        graph = helper.make_graph(
            nodes, source.graph.name or "network", [self._input], source.graph.output, constants
        )
        domains = {"", *(node.domain for node in nodes)}
        versions = {RUNTIME_DOMAIN: 1} | {each.domain: each.version for each in source.opset_import}
        return helper.make_model(
            graph,
            ir_version=max(source.ir_version, onnx.IR_VERSION_2020_5_8),
            opset_imports=[helper.make_opsetid(each, versions[each]) for each in sorted(domains)],
            producer_name="vtakit.calibrate",
        )

    def run(self, names: Iterable[str], purpose: str) -> Iterator[dict[str, Array]]:
        """Yields the input and the named tensors, for one batch at a time."""
        wanted = [name for name in dict.fromkeys(names) if name != self.input]
        model = self.model(self.nodes)
        model.graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in wanted if name not in self.outputs
        )
        trial = self._trial
        session = open_session(model, trial.threads)
        for batch in tqdm(trial.batches, purpose, leave=False, disable=not trial.progress):
            feed = {self.input: np.ascontiguousarray(batch)}
            with running_the_model():
                results = session.run(wanted, feed) if wanted else []
            yield feed | dict(zip(wanted, results, strict=True))
