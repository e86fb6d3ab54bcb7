"""Makes the three files beside it. Needs torch, scikit-learn, onnx and onnxruntime."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from torch import nn
from vtakit.calibrate import calibrate

HERE = Path(__file__).parent
NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Digits(nn.Module):  # type: ignore[misc]  # CI has no torch, and so none of its types.
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, 16, 3, padding=1)
        self.block = nn.Conv2d(16, 16, 3, padding=1)
        self.pool = nn.MaxPool2d(2)
        self.wide = nn.Conv2d(16, 32, 3, stride=2, padding=1)
        self.classify = nn.Linear(32 * 2 * 2, 10)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.stem(x).relu()
        x = self.pool((x + self.block(x)).relu())
        return self.classify(self.wide(x).relu().flatten(1))


def train(images: torch.Tensor, labels: torch.Tensor) -> Digits:
    torch.manual_seed(0)
    model = Digits()
    optimiser = torch.optim.AdamW(model.parameters(), lr=3e-3)
    for _ in range(30):
        for batch in torch.randperm(len(images)).split(64):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimiser.step()
    return model


def main() -> None:
    pixels, labels = load_digits(return_X_y=True)
    images = (pixels / 16).astype(np.float32).reshape(-1, 1, 8, 8)
    seen, unseen, seen_labels, unseen_labels = train_test_split(images, labels, random_state=0)
    model = train(torch.from_numpy(seen), torch.from_numpy(seen_labels))
    right = model(torch.from_numpy(unseen)).argmax(1).numpy() == unseen_labels
    print(f"in float, {right.sum()} of {len(right)} unseen digits are right")

    with tempfile.TemporaryDirectory() as folder:
        float_model = Path(folder) / "float.onnx"
        torch.onnx.export(
            model,
            (torch.from_numpy(seen[:1]),),
            float_model,
            input_names=["pixels"],
            output_names=["scores"],
            opset_version=17,
            dynamo=False,
        )
        onnx.save(calibrate(float_model, seen[:256]), HERE / "digits.onnx")

    # The first unseen image of each digit, from 0 to 9.
    np.save(HERE / "samples.npy", unseen[np.unique(unseen_labels, return_index=True)[1]])
    (HERE / "labels.txt").write_text("".join(f"{name}\n" for name in NAMES))


if __name__ == "__main__":
    main()
