"""What the ONNX importer does with models that it cannot run, and with hostile files."""

import os
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
import vtakit
from onnx_graphs import Graph, evaluate
from onnx_layers import random_graph, recurrent


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(model, file="model.onnx"):
    Path(file).write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    start = time.process_time()
    with pytest.raises(vtakit.Error) as caught:
        vtakit.load(file)
    assert time.process_time() - start < 5
    assert str(caught.value).startswith(f"{file}: ")
    return str(caught.value)


def image(g, *shape):
    """An input of any size, which nothing evaluates."""
    x = g.feed(np.broadcast_to(np.int8(0), shape or (1, 4, 6, 6)))
    return g.node("DequantizeLinear", x, 0.1)


# ---- Unsupported models ----


def test_every_unsupported_node_is_listed_with_its_reason():
    g = Graph()
    first = g.node("Sin", image(g))
    second = g.node("Resize", g.node("Relu", first), "", [1.0, 1.0, 2.0, 2.0], mode="linear")
    third = g.node("Conv", second, np.ones((4, 4, 1, 1)))
    fourth = g.node("my.Relu", third)
    g.node("Exp", first)  # No output needs this one.
    assert refusal(g.model(fourth)).splitlines() == [
        "model.onnx: 4 nodes cannot run:",
        f"  '{first}' (Sin): the operator Sin is not supported",
        f"  '{second}' (Resize): its mode is 'linear'; only 'nearest' is supported",
        f"  '{third}' (Conv): its weights are not quantised",
        f"  '{fourth}' (Relu): the operator my.Relu is not supported",
    ]


def test_a_float_model_gets_the_command_that_quantises_it():
    g = Graph()
    y = g.node("Conv", g.feed(np.ones((1, 3, 4, 4), np.float32)), np.ones((4, 3, 1, 1)))
    command = "  python -m vtakit.calibrate net.onnx SAMPLES.npy -o net.int8.onnx"
    assert refusal(g.model(y), "net.onnx").splitlines()[1:] == [command]
    lines = refusal(g.model(g.node("Sin", y)), "net.onnx").splitlines()
    assert lines[1:3] == [command, "Even then, 1 node cannot run:"]


def test_an_old_opset_is_named():
    g = Graph(opset=11)
    assert "its opset is 11; convert it to 13" in refusal(g.model(image(g)))


def conv(g, x, **attributes):
    return g.node("Conv", x, g.weights(4, 4, 1, 1), **attributes)


def doubled(g, x, times):
    for _ in range(times):
        x = g.node("Concat", x, x, axis=0)
    return x


REFUSED = {
    "its exponent must be 1, 2 or 3": lambda g: g.node("Pow", image(g), 0.5),
    "its mask has the value nan": lambda g: g.node(
        "Relu", g.node("Softmax", g.node("Add", image(g), np.nan))
    ),
    "do not suit rows of": lambda g: g.node("LayerNormalization", image(g), np.ones((4, 1, 1))),
    "input is not quantised": lambda g: conv(g, conv(g, image(g))),
    "one for each output channel": lambda g: g.node(
        "Conv", image(g), g.node("DequantizeLinear", np.ones((4, 4, 1, 1), np.int8), [0.1] * 4)
    ),
    "an activation must have one scale": lambda g: g.node("QuantizeLinear", image(g), [0.1] * 4),
    "scale of 0": lambda g: g.node("QuantizeLinear", image(g), 0.0),
    "scale of nan": lambda g: g.node("QuantizeLinear", image(g), np.nan),
    "unsupported type FLOAT16": lambda g: g.node("Add", image(g), np.float16(1)),
    "computes on int8": lambda g: g.node("Add", g.feed(np.int8([1])), np.int8([1])),
    "do not broadcast": lambda g: g.node("Add", image(g), image(g, 1, 5)),
    "does not suit its weights": lambda g: conv(g, image(g, 1, 3, 6, 6)),
    "its strides must be 2 numbers from 1": lambda g: conv(g, image(g), strides=[0, 1]),
    "its pads must be 4 numbers": lambda g: conv(g, image(g), pads=[2**62] * 4),
    "leave nothing of axis 1": lambda g: g.node("Pad", image(g), [0, -2, 0, 0] * 2),
    "cannot reshape": lambda g: g.node("Reshape", image(g), [5, -1]),
    "no axis 9": lambda g: g.node("Concat", image(g), axis=9),
    "no index 4": lambda g: g.node("Gather", image(g), [4], axis=1),
    "is empty": lambda g: g.node("Slice", image(g), [3], [3], [1]),
    "lacks its input 1": lambda g: g.node("Conv", image(g)),
    "divides 1 by 0": lambda g: g.node("Reshape", image(g), g.node("Div", [1], [0])),
    "does not depend on any input": lambda g: g.node("Shape", image(g)),
    "only the default activations": lambda g: recurrent(
        "GRU", g, g.input(2, 1, 3), activations=["Relu", "Relu"]
    ),
    # Small files that ask for a great deal.
    "past the limit of 67108864 values": lambda g: image(g, 1, 1000, 1000, 1000),
    "of 1048576 along an axis": lambda g: doubled(g, image(g, 1), 60),
    "makes an axis of": lambda g: g.node("Resize", image(g), "", [1.0, 1.0, 1e9, 1e9]),
    "values in constants": lambda g: g.node("Add", image(g), g.node("ConstantOfShape", [2**30])),
    "multiplications": lambda g: g.node(
        "MaxPool", image(g, 1, 1, 4000, 4000), kernel_shape=[2000, 2000]
    ),
    "functions such as sigmoids": lambda g: g.node("Sigmoid", image(g, 1, 64, 1024, 1024)),
    "needs over 137438953472 multiplications": lambda g: g.node(
        "Conv", image(g, 1, 1, 8000, 8000), g.weights(1, 1, 7, 7)
    ),
    "indices along the axes": lambda g: g.node(
        "Concat", *(g.node("Slice", image(g, 2**20), [1], [2**20]) for _ in range(9)), axis=0
    ),
    "recurrent steps": lambda g: recurrent("LSTM", g, g.input(5000, 1, 2)),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refusals_give_their_reason(reason):
    g = Graph()
    assert reason in refusal(g.model(REFUSED[reason](g)))


def test_a_symbolic_axis_needs_an_extent():
    g = Graph()
    model = g.model(image(g))
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    assert "--shape t1=1,4,?,6" in refusal(model)


# ---- Damaged files ----


def dense():
    g = Graph()
    w = g.node("DequantizeLinear", np.arange(64, dtype=np.int8).reshape(8, 8), 0.01)
    model = g.model(g.layer("MatMul", g.input(1, 8), w).name)
    return g, model, max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))


def test_damaged_files_are_refused():
    assert "not an ONNX model" in refusal(b"")
    assert "not an ONNX model" in refusal(b"\x93NUMPY" * 100)

    _, model, weights = dense()
    weights.dims[0] = 2**28
    assert f"the tensor '{weights.name}': the shape" in refusal(model)
    weights.dims[0] = 9
    assert "it has 64 bytes, but int8 [9, 8] takes 72" in refusal(model)

    _, model, _ = dense()
    model.graph.node[0].input[0] = model.graph.output[0].name
    assert "which nothing before it makes" in refusal(model)


def test_names_cannot_steer_a_terminal():
    g = Graph()
    model = g.model(g.node("Sin", image(g)))
    model.graph.node[-1].name = "\x1b[2J"
    assert "'\\u001b[2J' (Sin)" in refusal(model)


def test_a_file_with_changed_bytes_compiles_or_is_refused():
    random = np.random.default_rng(0)
    refused = 0
    for kind in "Conv", "Reshape", "Pad", "AveragePool":
        g, results = random_graph(kind, seed=0, most_layers=1)
        whole = g.model(results[-1].name).SerializeToString()
        for _ in range(100):
            damaged = bytearray(whole)
            damaged[random.integers(len(whole))] = random.integers(256)
            Path("model.onnx").write_bytes(damaged)
            try:
                vtakit.load("model.onnx")
            except vtakit.Error:
                refused += 1
    assert 100 < refused < 400


# ---- External data ----


def with_external_weights(location, **entries):
    _, model, weights = dense()
    Path("folder/inner").mkdir(parents=True, exist_ok=True)
    for file in "outside.bin", "folder/inner/weights.bin":
        Path(file).write_bytes(bytes(16) + weights.raw_data)
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    for key, value in ({"location": location, "offset": 16} | entries).items():
        weights.external_data.add(key=key, value=str(value))
    return model


@pytest.mark.parametrize("location", ["inner/weights.bin", "link.bin"])
def test_external_data_is_read_from_the_models_folder(location):
    g, model, _ = dense()
    external = with_external_weights(location, length=64)
    Path("folder/model.onnx").write_bytes(external.SerializeToString())
    Path("folder/link.bin").symlink_to("inner/weights.bin")
    Path("alias").symlink_to("folder")
    for file in "folder/model.onnx", "alias/model.onnx":
        np.testing.assert_array_equal(vtakit.load(file)(**g.feeds), evaluate(model, g.feeds)[0])


@pytest.mark.parametrize(
    ("location", "entries", "reason"),
    [
        ("../outside.bin", {}, "outside the model's folder"),
        ("inner/../../outside.bin", {}, "outside the model's folder"),
        ("{here}/outside.bin", {}, "outside the model's folder"),
        ("link.bin", {}, "outside the model's folder"),
        ("up/outside.bin", {}, "outside the model's folder"),
        ("hard.bin", {}, "other hard links"),
        ("pipe", {}, "not a regular file"),
        ("missing.bin", {}, "cannot be read"),
        ("inner/weights.bin", {"offset": 17}, "past the end"),
        ("inner/weights.bin", {"offset": -1}, "offset of its external data is '-1'"),
        ("inner/weights.bin", {"length": 2**62}, "its shape takes 64"),
    ],
)
def test_other_external_data_is_refused(location, entries, reason, tmp_path):
    model = with_external_weights(location.format(here=tmp_path), **entries)
    Path("folder/link.bin").symlink_to("../outside.bin")
    Path("folder/up").symlink_to("..")
    os.link("outside.bin", "folder/hard.bin")
    os.mkfifo("folder/pipe")
    assert reason in refusal(model, "folder/model.onnx")
