"""Trains a float MLP on scikit-learn's digits, quantises it, and classifies on the accelerator."""

import argparse
import sys

import numpy as np
import vtakit
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["sim", "rtl", "board"], default="sim")
    parser.add_argument("--core", choices=["base", "fast"], default="base")
    parser.add_argument("--seed", type=int, default=0, help="of the split and the training")
    arguments = parser.parse_args()
    try:
        device = vtakit.Device(arguments.backend, vtakit.Design(core=arguments.core))
    except vtakit.Error as error:
        parser.error(str(error))

    images, labels = load_digits(return_X_y=True)
    train, test, train_labels, test_labels = train_test_split(
        images / 16, labels, random_state=arguments.seed
    )
    model = MLPClassifier((64, 32), learning_rate_init=0.01, random_state=arguments.seed)
    float_accuracy = model.fit(train, train_labels).score(test, test_labels)
    print(f"float  {float_accuracy:.2%} of {len(test)} digits")

    worst_loss = 0.0
    for dtype in ("int8", "int16"):
        # A float pass over the samples gives each tensor its scale. The softmax is left out,
        # since it does not change which score is greatest.
        mlp = vtakit.Mlp(
            device, model.coefs_, model.intercepts_, samples=train, dtype=dtype, batch=len(test)
        )
        accuracy = np.mean(mlp(test).argmax(axis=1) == test_labels)
        assert device.last_run is not None
        print(
            f"{dtype:6} {accuracy:.2%} in {len(mlp.programs)} launch"
            f" of {device.last_run.cycles:,} cycles"
        )
        worst_loss = max(worst_loss, float_accuracy - accuracy)
    return 0 if worst_loss <= 0.01 else 1


if __name__ == "__main__":
    sys.exit(main())
