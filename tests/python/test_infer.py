"""`vtakit infer`, `vtakit compile` and `vtakit.load`, apart from what each operator computes."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
import vtakit
from onnx import helper, numpy_helper
from PIL import Image, ImageOps
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

ROOT = Path(__file__).resolve().parents[2]
DIGITS, SAMPLES, LABELS = (
    ROOT / "examples/digits" / name for name in ("digits.onnx", "samples.npy", "labels.txt")
)
NAMES = LABELS.read_text().split()
STEP = 3 / 128  # Of the models below.


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments, status=0):
    words = [ROOT / "build/bin/vtakit", *map(str, arguments), "--json"]
    done = subprocess.run(words, capture_output=True, check=False, timeout=120)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments):
    before = set(Path().iterdir())
    message = command(*arguments, status=2)["error"]
    assert set(Path().iterdir()) == before
    return message


def echo_model(shapes):
    """Saves a model with an output for each input, which is that input to the nearest STEP."""
    nodes = []
    for name in shapes:
        nodes.append(helper.make_node("QuantizeLinear", [name, "step", "zero"], [f"{name}.q"]))
        nodes.append(
            helper.make_node("DequantizeLinear", [f"{name}.q", "step", "zero"], [name * 2])
        )
    inputs, outputs = (
        [helper.make_tensor_value_info(name * n, 1, shape) for name, shape in shapes.items()]
        for n in (1, 2)
    )
    constants = [
        numpy_helper.from_array(np.array(STEP, np.float32), "step"),
        numpy_helper.from_array(np.array(0, np.int8), "zero"),
    ]
    graph = helper.make_graph(nodes, "echo", inputs, outputs, constants)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), "echo.onnx")
    return "echo.onnx"


def test_the_demo_reads_digits_that_it_has_not_seen():
    pixels, labels = load_digits(return_X_y=True)
    _, unseen, _, answers = train_test_split(pixels / 16, labels, random_state=0)
    scores = vtakit.load(DIGITS)(unseen.reshape(-1, 1, 8, 8))
    assert np.mean(scores.argmax(axis=1) == answers) > 0.97


@pytest.mark.parametrize("core", ["base", "fast"])
def test_every_way_to_run_a_network_agrees(core):
    compiled = command("compile", DIGITS, "-o", "net", "--core", core)
    ways = [[DIGITS, "--core", core, "--jobs", 1], ["net", "--jobs", 3]]
    if vtakit.has_rtl():
        ways.append(["net", "--backend", "rtl"])
    device = vtakit.Device("sim", vtakit.Design(core=core))
    network = vtakit.load("net", device)
    expected = network(np.load(SAMPLES))
    assert (expected.dtype, expected.shape) == (np.float32, (10, 10))
    assert network.last_run.cycles == compiled["cycles"]
    assert "bound by" in repr(network.last_run)
    for model, *options in ways:
        result = command("infer", model, SAMPLES, "-o", "out.npy", *options)
        assert np.array_equal(np.load("out.npy"), expected)
        assert (result["cycles"], result["launches"]) == (compiled["cycles"], 1)
        assert sum(layer["cycles"] for layer in result["layers"]) == result["cycles"]
    vtakit.load(DIGITS, device).save("again")
    assert Path("again").read_bytes() == Path("net").read_bytes()


def test_what_does_not_fit_is_refused_and_leaves_no_file():
    command("compile", DIGITS, "-o", "net")
    samples = np.load(SAMPLES)
    np.save("bytes.npy", samples.astype(np.uint8))
    np.save("flat.npy", samples.reshape(10, 64))
    samples[7, 0, 0, 3] = np.nan
    np.save("nan.npy", samples)
    Path("cut").write_bytes(Path("net").read_bytes()[:-1])
    for arguments, message in [
        (["net", SAMPLES, "--core", "fast"], "compiled for the core base"),
        (["net", SAMPLES, "--target", "upstream-hls"], "compiled for the target vtakit"),
        (["cut", SAMPLES], "cut: the network is damaged"),
        (["net", "bytes.npy"], 'bytes.npy: the input "pixels" takes float32, not uint8'),
        (["net", "flat.npy"], "takes the shape [1, 1, 8, 8]"),
        (
            ["net", "nan.npy", "--jobs", 4],
            'nan.npy[7]: the input "pixels": value 3 is not a number',
        ),
        (["net", LABELS], "not a .npy, a JPEG or a PNG"),
        (["net", SAMPLES, "-o", "more.npy"], "the model has 1 output"),
        (["net", SAMPLES, "--report", "net"], "input"),
    ]:
        assert message in refusal("infer", *arguments, "-o", "out.npy")
    assert "compiled already" in refusal("compile", "net", "-o", "again")
    with pytest.raises(vtakit.Error, match="compiled for the core base"):
        vtakit.load("net", vtakit.Device("sim", vtakit.Design(core="fast")))


def test_several_inputs_and_outputs():
    model = echo_model({"a": ["N", 3], "b": ["N", 2, 2]})
    a, b = np.arange(12, dtype="f4").reshape(4, 3) * STEP, np.full((4, 2, 2), -STEP, "f4")
    for name, array in {"a0": a[:1], "b0": b[:3], "a1": a[1:], "b1": b[3]}.items():
        np.save(name, array)
    command("infer", model, "a0.npy", "b0.npy", "a1.npy", "b1.npy", "-o", "x.npy", "-o", "y.npy")
    assert np.array_equal(np.load("x.npy"), a) and np.array_equal(np.load("y.npy"), b)
    assert "in this order: a, b" in refusal("infer", model, "a0.npy")
    assert '"a" has 1, and "b" 3' in refusal("infer", model, "a0.npy", "b0.npy")

    network = vtakit.load(model)
    x, y = network(a[::-1], b=b)
    assert np.array_equal(x, a[::-1]) and np.array_equal(y, b)
    with pytest.raises(TypeError, match="one array for each"):
        network(a, a=a)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("windows.txt", "\ufeff" + " \r\n".join(NAMES) + "\r\n\r\n"),
        ("list.json", json.dumps(NAMES)),
        ("config.json", json.dumps({"id2label": dict(reversed(list(enumerate(NAMES))))})),
        ("keras.json", json.dumps({i: ["n0", name] for i, name in enumerate(NAMES)})),
    ],
)
def test_labels_as_users_save_them(file, text):
    Path(file).write_bytes(text.encode())
    classes = command("infer", DIGITS, SAMPLES, "--labels", file, "--top", 10)["classes"]
    assert [sample["best"][0]["label"] for sample in classes] == NAMES
    assert sum(one["probability"] for one in classes[0]["best"]) == pytest.approx(1)


def test_labels_must_be_as_many_as_the_classes():
    Path("labels.txt").write_text("name\n" + LABELS.read_text())
    assert "it has 11 labels" in refusal("infer", DIGITS, SAMPLES, "--labels", "labels.txt")


def test_labels_for_a_fixed_batch():
    np.save("rows.npy", np.eye(10, dtype="f4")[:6])
    classes = command("infer", echo_model({"x": [3, 10]}), "rows.npy", "--labels", LABELS)[
        "classes"
    ]
    found = [(row["sample"], *(best["label"] for best in row["best"])) for row in classes]
    assert found == [(f"rows.npy[{i}]", NAMES[i]) for i in range(6)]


def test_symbolic_axes_follow_the_arrays_or_are_named():
    model = echo_model({"a": ["N", "steps", 2], "b": [1, "length"]})
    a, b = np.arange(20, dtype="f4").reshape(2, 5, 2) * STEP, np.full((2, 7), STEP, "f4")
    np.save("a.npy", a)
    np.save("b.npy", b)
    command("compile", model, "--shape", "b=1,7", "--shape", "a=1,5,2", "-o", "net")
    for file in model, "net":
        command("infer", file, "a.npy", "b.npy", "-o", "x.npy", "-o", "y.npy")
        assert np.array_equal(np.load("x.npy"), a) and np.array_equal(np.load("y.npy"), b)
    assert np.array_equal(vtakit.load(model, shapes={"a": (1, 5, 2), "b": (1, 7)})(a, b)[0], a)
    for arguments, message in [
        (["infer", model, "a.npy", "a.npy"], "the input 'b' has the shape [1,?], which"),
        (["infer", "net", "a.npy", "b.npy", "--shape", "b=1,8"], "compiled already"),
        (["compile", model, "--shape", "a=1,5,2"], "--shape b=1,?"),
        (["compile", model, "--shape", "a=1,5,3"], "which [1, 5, 3] does not fit"),
        (["compile", model, "--shape", "1,7"], "the inputs are named a, b"),
    ]:
        assert message in refusal(*arguments, "-o", "out")

    noise(8, 4).save("photo.png")
    assert pixels_seen("photo.png", ["N", 3, "H", "W"], "--shape", "1,3,6,6").shape == (3, 6, 6)


def test_a_fault_leaves_the_report_and_no_output():
    views = ["--report", "page.html", "--trace", "trace.json"]
    result = command("infer", DIGITS, SAMPLES, "--max-cycles", 1000, *views, "-o", "out", status=1)
    assert result["diagnostics"]
    assert {path.name for path in Path().iterdir()} == {"page.html", "trace.json"}
    assert "/stem/Conv" in Path("page.html").read_text()


def noise(width, height, channels=3):
    pixels = np.random.default_rng(0).integers(0, 256, (height // 4, width // 4, channels), "u1")
    return Image.fromarray(pixels).resize((width, height), Image.NEAREST)


def pixels_seen(file, shape, *options):
    """What the network gets of an image, as bytes."""
    model = echo_model({"x": shape})
    command("infer", model, file, "-o", "seen.npy", "--mean", 0.5, "--std", 0.17, *options)
    return (np.load("seen.npy")[0] * 0.17 + 0.5) * 255


@pytest.mark.parametrize("size", [(200, 120), (64, 101), (20, 16)])
def test_images_are_prepared_as_timm_does(size):
    noise(*size).save("photo.png")
    width, height = (round(side * 32 / min(size)) for side in size)
    left, top = (width - 28) // 2, (height - 28) // 2
    resized = Image.open("photo.png").resize((width, height), Image.BICUBIC)
    pixels = np.asarray(resized.crop((left, top, left + 28, top + 28))) / 255
    expected = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    for array in (expected, expected.transpose(2, 0, 1)):
        command("infer", echo_model({"x": [1, *array.shape]}), "photo.png", "-o", "seen.npy")
        assert np.abs(np.load("seen.npy")[0] - array).max() < 1.5 * STEP


def test_grey_transparent_and_stretched_images():
    clear = noise(16, 8, channels=4)
    clear.save("clear.png")
    on_white = Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).convert("RGB")
    assert np.abs(pixels_seen("clear.png", [1, 8, 16, 3]) - on_white).max() < 2
    on_white.save("colour.png")
    grey = on_white.convert("L")
    assert np.abs(pixels_seen("colour.png", [1, 1, 8, 16]) - grey).max() < 3
    grey.save("grey.png")
    stretched = grey.resize((12, 12), Image.BICUBIC)
    assert np.abs(pixels_seen("grey.png", [1, 3, 12, 12], "--crop", "none") - stretched).max() < 2


@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_upright(orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    noise(24, 16).save("photo.jpg", exif=exif, subsampling=0)
    upright = np.asarray(ImageOps.exif_transpose(Image.open("photo.jpg")))
    assert np.abs(pixels_seen("photo.jpg", [1, *upright.shape]) - upright).max() < 5


@pytest.mark.parametrize("file", ["cut.jpg", "cut.png"])
def test_a_cut_image_is_refused(file):
    noise(64, 64).save(file)
    whole = Path(file).read_bytes()
    Path(file).write_bytes(whole[: len(whole) * 2 // 3])
    assert f"{file}: the image is damaged" in refusal("infer", DIGITS, file, "-o", "out.npy")


def test_a_network_is_a_workload_and_buffers_follow_the_block():
    table = vtakit.sweep(DIGITS, {"block": [8, 16]}, trials=0, progress=False, results="r.jsonl")
    assert [row["wgt_bytes"] for row in table] == [65536, 262144]
    for row in table:
        network = vtakit.load(DIGITS, vtakit.Device("sim", vtakit.design_of(row)))
        assert list(network(np.load(SAMPLES)).argmax(axis=1)) == list(range(10))
        assert network.last_run.cycles == row["cycles"]
    with pytest.raises(vtakit.Error, match=r"r\.jsonl"):
        vtakit.sweep(echo_model({"x": [1, 4]}), {}, trials=0, progress=False, results="r.jsonl")
