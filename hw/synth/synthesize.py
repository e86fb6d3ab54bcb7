"""Synthesises one vta_core with Yosys and prints its resources against the xc7z020."""

import argparse
import json
import re
import sys
from pathlib import Path

from yosys import overrides, run_yosys

XC7Z020 = {"LUT": 53_200, "Flip-flop": 106_400, "BRAM36": 140, "DSP48E1": 220}

# How much of a resource each cell takes. Distributed RAM and shift registers are LUTs too.
COSTS: dict[str, dict[str, float]] = {
    "LUT": {r"LUT\d|INV|SRLC?\d+E": 1, r"RAM(32|64)X1D": 2, r"RAM(32|64)M|RAM128X1D": 4},
    "Flip-flop": {r"FD[RSCP]E": 1},
    "BRAM36": {"RAMB36E1": 1, "RAMB18E1": 0.5},
    "DSP48E1": {"DSP48E1": 1},
}


def synthesize(parameters: list[str], output: Path) -> None:
    """Leaves cells.json and path.txt in `output`."""
    commands = [
        f"hierarchy -top vta_core {overrides('-chparam', parameters)}",
        "script xc7.ys",
        f"tee -q -o {output}/cells.json stat -json",
        f"tee -q -o {output}/path.txt sta",
    ]
    run_yosys(commands, output)


def resources(cells: dict[str, int]) -> dict[str, float]:
    return {
        resource: sum(
            count * cost
            for pattern, cost in costs.items()
            for cell, count in cells.items()
            if re.fullmatch(pattern, cell)
        )
        for resource, costs in COSTS.items()
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True, help="a folder for the reports")
    parser.add_argument("parameters", nargs="*", metavar="NAME=VALUE", help="of vta_core")
    arguments = parser.parse_args()
    output = arguments.output.resolve()

    synthesize(arguments.parameters, output)
    used = resources(json.loads((output / "cells.json").read_text())["design"]["num_cells_by_type"])
    arrivals = re.findall(r"Latest arrival time in .* is (\d+)", (output / "path.txt").read_text())

    print(f"vta_core {' '.join(arguments.parameters)}")
    for resource, available in XC7Z020.items():
        share = used[resource] / available
        verdict = "  does not fit" if share > 1 else ""
        print(f"  {resource:<10}{used[resource]:>9,g} of {available:>7,} {share:>5.0%}{verdict}")
    print(f"  Longest logic path {int(arrivals[0]) / 1000:.2f} ns, without routing")
    print(f"  Reports are in {output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
