"""Turns a float ONNX model into an 8-bit one in QDQ form, given a few samples of its input."""

import argparse
import sys
import warnings
from pathlib import Path

from .. import _core
from ..errors import Error
from . import ACTIVATIONS, TARGETS, calibrate, compare


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m vtakit.calibrate", description=__doc__)
    parser.add_argument("model", type=Path, metavar="FLOAT.onnx")
    parser.add_argument(
        "samples", type=Path, metavar="SAMPLES.npy", help="float32, counted by the first axis"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="INT8.onnx", required=True)
    parser.add_argument(
        "--target",
        choices=TARGETS,
        default=TARGETS[0],
        help="upstream's cores get scales that shifts can apply (default: %(default)s)",
    )
    parser.add_argument(
        "--activations",
        choices=ACTIVATIONS,
        default=ACTIVATIONS[0],
        help="their type (default: %(default)s)",
    )
    return parser.parse_args(arguments)


def _run(options: argparse.Namespace) -> None:
    output = options.output
    _core.require_writable(output)
    for source in (options.model, options.samples):
        if output.exists() and source.exists() and output.samefile(source):
            raise Error(f"the output {output} would overwrite the input {source}")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model = calibrate(
            options.model,
            options.samples,
            target=options.target,
            activations=options.activations,
            progress=sys.stderr.isatty(),
        )
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)
    differences = compare(options.model, model, options.samples)
    _core.write_file(output, model.SerializeToString())
    for difference in differences:
        print(f"On the samples, {difference}")


def main(arguments: list[str] | None = None) -> int:
    try:
        _run(_parse(arguments))
    except (Error, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
