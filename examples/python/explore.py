"""Times ResNet-18 on 216 designs, and shows the best of those that fit a Pynq-Z1's block RAM."""

import argparse
from dataclasses import replace

import vtakit

GRID = {
    "block": [8, 16, 32],
    "inp_bytes": [8192, 16384],
    "wgt_bytes": [32768, 65536, 131072],
    "acc_bytes": [16384, 32768, 65536],
    "core": ["base", "fast"],
    "bus_bits": [64, 128],
}
XC7Z020_BRAM36 = 140


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", default="sweep.jsonl", help="the file to resume from")
    parser.add_argument("--plot", default="sweep.png")
    arguments = parser.parse_args()

    table = vtakit.sweep(vtakit.RESNET18, GRID, results=arguments.results)
    print(f"{len(table)} valid designs, and {len(table.invalid)} invalid")
    fitting = replace(table, rows=[row for row in table if row["bram36"] <= XC7Z020_BRAM36])
    print(fitting.pareto("bram36"))
    table.plot().savefig(arguments.plot)


if __name__ == "__main__":
    main()
