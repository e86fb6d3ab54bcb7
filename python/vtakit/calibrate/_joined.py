"""Runs of nodes that the accelerator computes as one, so that nothing is rounded inside them."""

from __future__ import annotations

from onnx import NodeProto

from ._graph import Graph

_POINTWISE = {"Add", "Sub", "Mul", "Pow", "Erf", "Tanh"}


def joined_tensors(graph: Graph) -> set[str]:
    """The tensors inside such runs. The constants of their nodes stay floats too."""
    joined = _inside_gates(graph)
    for node in graph.nodes:
        operands = graph.activations(node.input)
        if node.op_type != "Add" or len(operands) != 1 or node.output[0] not in graph.shapes:
            continue
        if _adds_bias(graph, node, operands[0]):
            joined.add(operands[0])
        elif _adds_mask(graph, node):
            joined.add(node.output[0])
    return joined


def _adds_bias(graph: Graph, node: NodeProto, x: str) -> bool:
    """MatMul has no bias of its own."""
    writer = graph.writer.get(x)
    if writer is None or writer.op_type != "MatMul" or writer.input[1] not in graph.constants:
        return False
    bias = graph.constants.get(node.input[1] if node.input[0] == x else node.input[0])
    is_vector = bias is not None and bias.shape == graph.shapes[x][-1:]
    return is_vector and graph.only_reader(x) is not None


def _adds_mask(graph: Graph, node: NodeProto) -> bool:
    """One range for a mask and the logits would leave the logits no steps."""
    reader = graph.only_reader(node.output[0])
    if reader is None or reader.op_type != "Softmax":
        return False
    return bool(graph.readers[reader.output[0]])  # A last one is the host's.


def _inside_gates(graph: Graph) -> set[str]:
    """A gate multiplies x by a curve of x, as does a Gelu that is spelt with Erf or Tanh."""
    root: dict[str, str] = {}  # For a function of one tensor, value by value, that tensor.
    curved: set[str] = set()
    gated: set[str] = set()
    for node in graph.nodes:
        operands = graph.activations(node.input)
        roots = {root.get(name, name) for name in operands}
        scalars = [name for name in node.input if graph.scalar(name) is not None]
        if node.op_type not in _POINTWISE or len(roots) != 1:
            continue
        if len(operands) + len(scalars) != len(node.input):
            continue
        root[node.output[0]] = roots.pop()
        if node.op_type in ("Erf", "Tanh") or curved.intersection(operands):
            curved.add(node.output[0])
            if node.op_type == "Mul" and len(operands) == 2:
                gated.add(root[node.output[0]])
    return {
        name
        for name, x in root.items()
        if x in gated
        and name not in graph.outputs
        and all(root.get(reader.output[0]) == x for reader in graph.readers[name])
    }
