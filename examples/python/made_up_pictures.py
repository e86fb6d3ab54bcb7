"""Pictures to calibrate a ResNet on, for those who have no photos at hand.

Random shapes exercise its first layers as photos do. The last layers stay quiet unless they
recognise something, and would get ranges far too small. So each picture is then nudged, along the
network's gradient, until the network sees some class in it.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from PIL import Image, ImageDraw

STEP = 0.03  # The root mean square of a nudge, where pixels go from 0 to 1.
MOST_STEPS = 10


def as_pixels(picture: Image.Image) -> NDArray[Any]:
    """[3, height, width], from 0 to 1."""
    return np.asarray(np.asarray(picture).transpose(2, 0, 1) / 255)


def draw_shapes(side: int, random: np.random.Generator) -> NDArray[Any]:
    """Overlapping ellipses, few large and many small."""
    picture = Image.new("RGB", (2 * side, 2 * side))
    pen = ImageDraw.Draw(picture)
    palette = random.integers(0, 256, (random.integers(3, 12), 3))
    for radius in np.sort(random.uniform(2, 12) * (1 + random.pareto(1.3, 1500)))[::-1]:
        x, y = random.uniform(0, 2 * side, 2)
        dx, dy = radius * random.uniform(0.3, 1.5, 2)
        colour = (random.choice(palette) + random.normal(0, 25)).clip(0, 255)
        pen.ellipse((x - dx, y - dy, x + dx, y + dy), tuple(int(each) for each in colour))
    return as_pixels(picture.reduce(2))


def with_gradient(resnet: onnx.ModelProto) -> onnx.ModelProto:
    """Adds the input "wanted", with a weight for each logit, and their gradient as an output."""
    model = onnx.ModelProto()
    model.CopyFrom(resnet)
    graph = model.graph
    weights = {each.name: numpy_helper.to_array(each) for each in graph.initializer}

    def add(kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"gradient{len(graph.node)}"
        graph.node.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(values: Any) -> str:
        return add("Constant", value=numpy_helper.from_array(np.asarray(values, np.float32)))

    def backward(node: onnx.NodeProto, gradient: str) -> str:
        given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        match node.op_type:
            case "Conv":
                spare = [stride - 1 for stride in given["strides"]]
                return add("ConvTranspose", gradient, node.input[1], output_padding=spare, **given)
            case "BatchNormalization":
                gain = weights[node.input[1]] / np.sqrt(weights[node.input[4]] + 1e-5)
                return add("Mul", gradient, constant(gain[:, None, None]))
            case "Relu":
                return add("Mul", gradient, add("Sign", node.output[0]))
            case "MaxPool":  # Only roughly: the whole window gets the gradient.
                return add("Resize", gradient, "", constant([1, 1, *given["strides"]]))
            case "Gemm":
                return add("MatMul", gradient, node.input[1])
            case "Flatten":
                return add("Reshape", gradient, add("Shape", node.input[0]))
        return gradient  # Add, and the average, whose gradient broadcasts.

    gradients = defaultdict(list, {graph.output[0].name: ["wanted"]})
    for node in reversed(resnet.graph.node):
        gradient = backward(node, add("Sum", *gradients[node.output[0]]))
        for name in node.input:
            gradients[name].append(gradient)
    graph.input.append(helper.make_tensor_value_info("wanted", TensorProto.FLOAT, None))
    graph.output.add(name=gradients[graph.input[0].name][0])
    return model


def made_up_pictures(
    resnet: onnx.ModelProto, side: int, mean: NDArray[Any], deviation: NDArray[Any]
) -> Iterator[NDArray[Any]]:
    """Yields their pixels without end. The network takes (x - mean) / deviation."""
    random = np.random.default_rng(0)
    session = onnxruntime.InferenceSession(with_gradient(resnet).SerializeToString())
    while True:
        pixels = draw_shapes(side, random)
        wanted = np.zeros((1, 1000), np.float32)
        wanted[0, random.integers(1000)] = 1
        enough = random.uniform(0, 12)  # About the range of the best logit on photos.
        for _ in range(MOST_STEPS):
            image = ((pixels - mean) / deviation)[None].astype(np.float32)
            logits, gradient = session.run(None, {"image": image, "wanted": wanted})
            if (logits * wanted).sum() > enough:
                break
            pixels = (pixels + STEP * gradient[0] / gradient.std()).clip(0, 1)
        yield pixels
