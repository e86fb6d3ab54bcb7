import subprocess
import sys

import numpy as np
import onnx
import pytest
from float_models import Net, evaluate, residual
from vtakit.calibrate import calibrate
from vtakit.calibrate.__main__ import main

ARGUMENTS = ["float.onnx", "samples.npy", "-o", "int8.onnx"]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A good model and good samples in the current folder. Returns them."""
    monkeypatch.chdir(tmp_path)
    net = Net(4, 8, 8)
    model, samples = net.model(residual(net)), net.samples(6)
    onnx.save(model, "float.onnx")
    np.save("samples.npy", samples)
    return model, samples


@pytest.fixture
def refusal(files, tmp_path, capsys):
    """Runs the command, which must exit with 2 and change no file. Returns its message."""

    def run(arguments=ARGUMENTS):
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert main(arguments) == 2
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        return capsys.readouterr().err

    return run


def test_the_command_writes_what_the_function_returns(files):
    command = [sys.executable, "-m", "vtakit.calibrate", *ARGUMENTS, "--target", "upstream-hls"]
    # A relative PYTHONPATH would not hold in this folder.
    folder = sys.modules["vtakit"].__path__[0] + "/.."
    subprocess.run(command, check=True, env={"PYTHONPATH": folder})
    assert onnx.load("int8.onnx") == calibrate(*files, target="upstream-hls")


def test_the_command_reports_its_error(files, capsys):
    assert main(ARGUMENTS) == 0
    exact = evaluate(*files)
    error = np.sqrt(np.mean((evaluate(onnx.load("int8.onnx"), files[1]) - exact) ** 2))
    share = error / np.sqrt(np.mean(exact**2))
    assert f"root mean square of {error:.3g}, which is {share:.1%}" in capsys.readouterr().out


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda x: x[0], "the shape is [4, 8, 8], and the model takes [samples, 4, 8, 8]"),
        (lambda x: x.swapaxes(1, 3), "the shape is [6, 8, 8, 4]"),
        (lambda x: x[:0], "holds no samples"),
        (lambda x: x.astype(np.uint8), "the type is uint8, and the model takes float32"),
        (lambda x: x.astype(object), "cannot read samples.npy"),
        (lambda x: np.insert(x, 3, np.nan, axis=0), "sample 3 has a NaN"),
        (lambda x: x * np.float32(1.7e38), "NaN or an infinity"),
    ],
)
def test_refuses_bad_samples(files, refusal, change, message):
    np.save("samples.npy", change(files[1]))
    assert message in refusal()


def second_input(net):
    model = net.model(net.Add("x", "z"))
    model.graph.input.append(onnx.helper.make_tensor_value_info("z", onnx.TensorProto.FLOAT, [8]))
    return model


def batch_of_four(net):
    net.batch = 4
    return net.model(net.conv())


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda n: calibrate(n.model(n.conv()), n.samples(2)), "is already quantised"),
        (second_input, "has 2 inputs ['x', 'z']"),
        (batch_of_four, "6 samples do not fill the model's batches of 4"),
        (lambda n: n.model([n.conv(), "x"]), "has an output that is its input"),
        (lambda n: n.model(n.Sin("x")), "no operator that can be quantised"),
        (lambda n: n.model(n.Unheard("x")), "ONNX Runtime cannot run the model"),
        (lambda n: n.model(n.conv(inputs=5)), "ONNX Runtime cannot run the model"),
        (lambda n: n.model(n.Conv("x", np.nan * n.weights(4, 4, 1, 1))), "weights that give"),
        (lambda n: n.model(n.conv(n.Log("x"))), "the tensor 'Log0_0' has a NaN"),
        (lambda n: onnx.ModelProto(), "has 0 inputs"),
    ],
)
def test_refuses_bad_models(refusal, make, message):
    onnx.save(make(Net(4, 8, 8)), "float.onnx")
    assert message in refusal()


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("samples.npy float.onnx -o int8.onnx", "cannot read samples.npy as an ONNX model"),
        ("float.onnx float.onnx -o int8.onnx", "cannot read float.onnx as a .npy file"),
        ("absent.onnx samples.npy -o int8.onnx", "No such file"),
        ("float.onnx samples.npy -o ./float.onnx", "would overwrite the input float.onnx"),
        ("float.onnx samples.npy -o samples.npy", "would overwrite the input samples.npy"),
        ("float.onnx samples.npy -o absent/int8.onnx", "absent"),
    ],
)
def test_refuses_bad_files(refusal, arguments, message):
    assert message in refusal(arguments.split())


def test_names_a_missing_package(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "pip install onnxruntime" in refusal()
