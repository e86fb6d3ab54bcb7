#!/usr/bin/env python3
"""Measures how much of the RTL the fuzzer reaches, with assertions on, and lists the rest.

A point is a block of lines or one side of a branch. It counts once any instance has reached it.
"""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-coverage"
REQUIRED = 0.95


def collect(hits):
    """Adds up and removes the files that the simulated cores left."""
    counts = Counter()
    for file in (BUILD / "coverage").iterdir():
        for line in file.read_text().splitlines()[1:]:
            key, count = line.rsplit("' ", 1)
            counts[key] += int(count)
        file.unlink()
    for key, count in counts.items():
        fields = dict(field.split("\x02") for field in key.split("\x01")[1:])
        hits[Path(fields["f"]).name, int(fields["l"]), int(fields["n"]), fields["o"]] += count


def main():
    shutil.rmtree(BUILD / "coverage", ignore_errors=True)
    configure = ["cmake", "--preset", "demo", "-B", BUILD, "-DVTAKIT_RTL_COVERAGE=ON"]
    subprocess.run(configure, cwd=ROOT, check=True, stdout=subprocess.PIPE)
    subprocess.run(["cmake", "--build", BUILD, "-t", "vtakit"], check=True, stdout=subprocess.PIPE)

    hits = Counter()
    for core in ["base", "fast"]:
        for mode in ["legal", "bits"]:
            fuzz = [BUILD / "bin/vtakit", "fuzz", "--core", core, "--mode", mode]
            subprocess.run([*fuzz, "--seeds", "0..249", "--save", BUILD], check=True)
            collect(hits)

    missed = sorted(point for point, count in hits.items() if count == 0)
    for file, line, _, kind in missed:
        print(f"hw/rtl/{file}:{line}: {kind} not reached")
    reached = len(hits) - len(missed)
    print(f"{reached} of {len(hits)} points reached: {reached / len(hits):.1%}")
    return 0 if reached >= REQUIRED * len(hits) else 1


if __name__ == "__main__":
    sys.exit(main())
