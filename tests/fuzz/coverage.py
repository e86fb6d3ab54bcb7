#!/usr/bin/env python3
"""Measures how much of the RTL the fuzzer and the directed tests reach, and lists the rest.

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


def report(title, hits):
    reached = sum(count != 0 for count in hits.values())
    print(f"{title}: {reached} of {len(hits)} points, {reached / len(hits):.1%}", flush=True)
    return reached / len(hits)


def main():
    shutil.rmtree(BUILD / "coverage", ignore_errors=True)
    configure = ["cmake", "--preset", "default", "-B", BUILD, "-DVTAKIT_RTL_COVERAGE=ON"]
    subprocess.run(configure, cwd=ROOT, check=True, stdout=subprocess.PIPE)
    build = ["cmake", "--build", BUILD, "-t", "vtakit", "test_hw"]
    subprocess.run(build, check=True, stdout=subprocess.PIPE)

    hits = Counter()
    for core in ["base", "fast"]:
        for mode in ["legal", "bits"]:
            fuzz = [BUILD / "bin/vtakit", "fuzz", "--core", core, "--mode", mode]
            subprocess.run([*fuzz, "--seeds", "0..249", "--save", BUILD], check=True)
            collect(hits)
    report("the fuzzer", hits)

    subprocess.run([BUILD / "tests/test_hw", "~[cases]~[.]"], check=True)
    collect(hits)
    for (file, line, _, kind), count in sorted(hits.items()):
        if count == 0:
            print(f"hw/rtl/{file}:{line}: {kind} not reached")
    return 0 if report("with the directed tests", hits) >= REQUIRED else 1


if __name__ == "__main__":
    sys.exit(main())
