"""Downloads a pretrained ResNet-18, and writes it as an int8 ONNX model with its labels.

Needs: pip install onnx onnxruntime pillow safetensors huggingface_hub
"""

import argparse
import json
import sys
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import vtakit
from huggingface_hub import hf_hub_download
from made_up_pictures import as_pixels, made_up_pictures
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from PIL import Image, ImageOps
from safetensors.numpy import load_file
from tqdm import tqdm
from vtakit.calibrate import TARGETS, calibrate

WEIGHTS = "timm/resnet18.a1_in1k", "model.safetensors"
# timm's repository has no class names. This model's configuration lists the same 1,000.
LABELS = "microsoft/resnet-50", "config.json"
RESIZED, SIDE = 256, 224
MEAN = np.reshape([0.485, 0.456, 0.406], (3, 1, 1))
DEVIATION = np.reshape([0.229, 0.224, 0.225], (3, 1, 1))
SAMPLES = 16


def resnet18(weights: dict[str, NDArray[Any]]) -> onnx.ModelProto:
    """The float network, from weights with PyTorch's names."""
    nodes = []

    def add(kind: str, name: str, inputs: list[str], **attributes: Any) -> str:
        nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def conv(x: str, name: str, norm: str, stride: int = 1) -> str:
        pads = [weights[f"{name}.weight"].shape[-1] // 2] * 4
        x = add("Conv", name, [x, f"{name}.weight"], strides=[stride] * 2, pads=pads)
        parts = ["weight", "bias", "running_mean", "running_var"]
        return add("BatchNormalization", norm, [x, *(f"{norm}.{part}" for part in parts)])

    def block(x: str, name: str, stride: int) -> str:
        y = add("Relu", f"{name}.relu1", [conv(x, f"{name}.conv1", f"{name}.bn1", stride)])
        y = conv(y, f"{name}.conv2", f"{name}.bn2")
        if stride > 1:
            x = conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return add("Relu", f"{name}.relu2", [add("Add", f"{name}.add", [y, x])])

    x = add("Relu", "relu", [conv("image", "conv1", "bn1", stride=2)])
    x = add("MaxPool", "maxpool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in range(1, 5):
        x = block(x, f"layer{stage}.0", stride=1 if stage == 1 else 2)
        x = block(x, f"layer{stage}.1", stride=1)
    x = add("Flatten", "flatten", [add("GlobalAveragePool", "avgpool", [x])])
    add("Gemm", "logits", [x, "fc.weight", "fc.bias"], transB=1)

    read = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "resnet18",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 1000])],
        [numpy_helper.from_array(values, name) for name, values in weights.items() if name in read],
    )
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])


def read_photo(path: Path) -> NDArray[Any]:
    with Image.open(path) as file:
        square = ImageOps.fit(file.convert("RGB"), (RESIZED, RESIZED))
    return as_pixels(ImageOps.crop(square, (RESIZED - SIDE) // 2))


def samples(photos: list[NDArray[Any]], model: onnx.ModelProto) -> NDArray[np.float32]:
    """The photos as the network takes them, with made-up pictures if they are too few."""
    missing = max(SAMPLES - len(photos), 0)
    made_up = islice(made_up_pictures(model, SIDE, MEAN, DEVIATION), missing)
    pictures = photos + list(tqdm(made_up, "pictures", missing, leave=False, disable=None))
    return np.asarray((np.stack(pictures) - MEAN) / DEVIATION, np.float32)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets resnet18.int8.onnx and labels.txt")
    parser.add_argument(
        "photos", type=Path, nargs="*", help="to calibrate on; a few dozen are enough"
    )
    parser.add_argument("--target", choices=TARGETS, default=TARGETS[0])
    arguments = parser.parse_args()
    model_file, labels_file = (arguments.folder / n for n in ("resnet18.int8.onnx", "labels.txt"))
    try:
        photos = [read_photo(path) for path in arguments.photos]
        arguments.folder.mkdir(parents=True, exist_ok=True)
        network = resnet18(load_file(hf_hub_download(*WEIGHTS)))
        names = json.loads(Path(hf_hub_download(*LABELS)).read_text())["id2label"]
        model = calibrate(
            network, samples(photos, network), target=arguments.target, progress=sys.stderr.isatty()
        )
        labels_file.write_text("".join(names[str(n)].split(",")[0] + "\n" for n in range(1000)))
        # By renaming, so that an interrupted run leaves nothing that looks finished.
        partial = model_file.with_suffix(".partial")
        partial.write_bytes(model.SerializeToString())
        partial.replace(model_file)
    except (OSError, vtakit.Error) as error:
        parser.exit(2, f"error: {error}\n")
    print(f"wrote {model_file} and {labels_file}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
