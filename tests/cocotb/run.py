"""Builds the bench for each core and runs axi_test.py on it. Usage: run.py BUILD_FOLDER"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from cocotb.runner import get_results, get_runner

HERE = Path(__file__).resolve().parent
RTL = HERE.parents[1] / "hw" / "rtl"
FLAGS = ["--assert", "--no-public-flat-rw", "--timescale", "1ns/1ps"]


def passes(build, core, bus_bits, seeds):
    folder = build / "cocotb" / core
    programs = folder / "programs"
    shutil.rmtree(programs, ignore_errors=True)
    fuzz = [build / "bin" / "vtakit", "fuzz", "--no-rtl", "--core", core, "--seeds", seeds]
    subprocess.run([*fuzz, "--keep", "--save", programs], check=True)

    runner = get_runner("verilator")
    runner.build(
        verilog_sources=[HERE / "bench.vlt", HERE / "bench.sv"],
        includes=[RTL],
        parameters={"FAST": int(core == "fast"), "BUS_BITS": bus_bits},
        build_args=[*FLAGS, "-F", str(RTL / "sources.f")],
        hdl_toplevel="bench",
        build_dir=folder,
    )
    results = runner.test(
        "axi_test", "bench", extra_env={"CORE": core, "PROGRAMS": str(programs)}, seed=1
    )
    tests, failures = get_results(results)
    return tests > 0 and failures == 0


if __name__ == "__main__":
    # Python sets the pace of these runs, so optimising the core would only cost time.
    os.environ["MAKEFLAGS"] = "-s -j2 OPT_FAST=-O0 OPT_GLOBAL=-O0"
    build = Path(sys.argv[1]).resolve()
    outcomes = [passes(build, "base", 64, "0..19"), passes(build, "fast", 128, "20..39")]
    sys.exit(0 if all(outcomes) else 1)
