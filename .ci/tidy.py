"""Runs clang-tidy on every C++ file of the project, and fails if one is left out."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

LIBRARY_HEADERS = sorted(Path().glob("*/include/vtakit"))


def sources_of(unit: Path) -> set[Path]:
    """A unity build's file stands for the tests that it includes."""
    if not unit.name.startswith("unity_"):
        return {unit}
    return {Path(name) for name in re.findall(r'#include "(.+)"', unit.read_text())}


def tidy(build: Path, unit: Path) -> bool:
    # A file that this build lacks may use other libraries than the neighbour whose flags it gets.
    includes = [f"--extra-arg=-I{headers.parent.resolve()}" for headers in LIBRARY_HEADERS]
    command = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", "-p", str(build), str(unit)]
    result = subprocess.run(command + includes, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path) -> int:
    listed = subprocess.check_output(["git", "ls-files", "*.cpp"], text=True).splitlines()
    ours = {Path(name).resolve() for name in listed}
    commands = json.loads((build / "compile_commands.json").read_text())
    units = {Path(entry["file"]) for entry in commands}
    units = {unit for unit in units if sources_of(unit) & ours}
    # For a file that this build lacks, clang-tidy borrows the flags of a neighbour.
    units |= ours.difference(*map(sources_of, units))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda unit: tidy(build, unit), sorted(units)))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} units are clean")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
