#!/usr/bin/env python3
"""Plants bugs in a scratch copy of the RTL, one at a time, and sees whether the fuzzer finds each.

The fuzzer must find a wrong value or ending: a difference in time alone does not count.
Arguments choose the bugs whose titles hold those words.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SEEDS = "0..4999"


class Bug(NamedTuple):
    title: str
    module: str
    right: str  # The module's text.
    wrong: str  # What replaces it.
    mode: str = "legal"
    hidden_by_zeros: bool = False  # It shows only where the core starts at random values.


BUGS = [
    Bug(
        "No forwarding from three micro-ops back",
        "bank",
        "else if (written_update_q && written_row_q == forward_row_q)",
        "else if (1'b0)",
    ),
    Bug(
        "A shift ignores bit 30 of its amount",
        "alu_lane",
        "amount[30:5] == {26{left}}",
        "amount[29:5] == {25{left}}",
    ),
    Bug(
        "The sum of a dot product is one bit too narrow",
        "dot_pair",
        "{!sum[SumBits-1], sum[SumBits-2:0]}",
        "sum[SumBits-2:0]",
    ),
    Bug("The top bit of `x_stride` is lost", "bursts", "34'(stride_i)", "34'(stride_i[14:0])"),
    Bug(
        "Only a burst's last write beat waits for WREADY",
        "store",
        "advance = !wvalid_q || axi_response_i.wready",
        "advance = !wvalid_q || axi_response_i.wready || !wlast_q",
    ),
    Bug(
        "A LOAD with no rows skips its padding at the bottom",
        "frame",
        "{transfer_i.y_pad_0, transfer_i.y_pad_1} != '0",
        "{transfer_i.y_pad_0, transfer_i.y_size != '0 && transfer_i.y_pad_1 != '0} != '0",
    ),
    Bug(
        "A full token queue looks empty",
        "tokens",
        "available_o <= give_i ||",
        "available_o <= give_i ? !(&count_q[LogDepth-1:0]) :",
    ),
    Bug(
        "A token is lost when one is given and one taken in the same cycle",
        "tokens",
        "if (give_i != take_i) begin",
        "if (give_i && take_i) begin count_q <= count_q - 1'b1; available_o <= count_q != 1;"
        " end else if (give_i != take_i) begin",
    ),
    Bug(
        "Outer iterations pair within one bank",
        "plan",
        "loops_o.iter_out != 14'd1 && loops_o.dst_factor_out[0]",
        "loops_o.iter_out != 14'd1 && loops_o.dst_factor_out != '0",
    ),
    Bug(
        "Inner iterations pair although their weights are two tiles apart",
        "plan",
        "loops_o.wgt_factor_in == '0",
        "!loops_o.wgt_factor_in[0]",
    ),
    Bug(
        "The scheduler's fault flag has no reset",
        "scheduler",
        "if (!rst_ni) fault_o <= 1'b0;\n    else if",
        "if",
        hidden_by_zeros=True,
    ),
    Bug(
        "A sum saturates only outside 25 bits",
        "pkg",
        "accumulator[31:23] != {9{accumulator[31]}}",
        "accumulator[31:24] != {8{accumulator[31]}}",
    ),
    Bug(
        "Rounding to even sends every half up",
        "narrow",
        "value[1] && (value[0] || value[2])",
        "value[1]",
    ),
    Bug(
        "The addends move on while WREADY is low",
        "requantiser",
        "if (enable_i) begin\n        waiting_addends_q",
        "begin\n        waiting_addends_q",
    ),
    Bug(
        "A new row does not return to the first block of channels",
        "store_walk",
        "end else if (scales_step == vta_isa_pkg::StepElement) begin",
        "end else if (1'b0) begin",
    ),
    Bug(
        "A diagonal's second half goes to the index of the last weights",
        "load",
        "is_diag ? indices[0+:LogWgtDepth] : indices",
        "indices",
    ),
    Bug(
        "The core never comes to rest after a fault",
        "issue",
        "(ended && faults && fault_q == '0)",
        "(ended && faults)",
        mode="bits",
    ),
]


def build(source):
    subprocess.run(
        ["cmake", "--build", source / "build", "-t", "vtakit"], check=True, stdout=subprocess.PIPE
    )


def fuzz(source, seeds, mode):
    command = [source / "build/bin/vtakit", "fuzz", "--core", "fast", "--seeds", seeds, "--json"]
    command += ["--mode", mode]
    done = subprocess.run(command, cwd=source, stdout=subprocess.PIPE, check=False)
    return json.loads(done.stdout)["failure"]


def prepare(source):
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", "build", "build-*"))
    with (source / "hw/CMakeLists.txt").open("a") as cmake:
        cmake.write("target_compile_options(vtakit_verilated PRIVATE -Og)\n")
    configure = ["cmake", "--preset", "demo", "-DVTAKIT_RTL=ON", "-DVTAKIT_RTL_CORES=fast"]
    subprocess.run(configure, cwd=source, check=True, stdout=subprocess.PIPE)
    build(source)
    if fuzz(source, "0..99", "legal") or fuzz(source, "0..99", "bits"):
        sys.exit("the fuzzer fails without any planted bug")


def is_caught(source, bug):
    title, module, right, wrong, mode, hidden_by_zeros = bug
    file = source / f"hw/rtl/vta_{module}.sv"
    original = file.read_text()
    if original.count(right) != 1:
        sys.exit(f"{file.name} no longer holds '{right}' exactly once")
    file.write_text(original.replace(right, wrong))
    build(source)
    failure = fuzz(source, SEEDS, mode)
    file.write_text(original)
    if not failure or failure["stage"] == "timing":
        print(f"MISSED: {title}", flush=True)
        return False
    if hidden_by_zeros:
        from_zeros = [source / "build/bin/vtakit", "verify", failure["case"], "--core", "fast"]
        subprocess.run(from_zeros, cwd=source, check=True, stdout=subprocess.PIPE)
    case = json.loads((source / failure["case"] / "case.json").read_text())
    length = sum(run["instructions"]["count"] for run in case["runs"])
    print(f"{title}: seed {failure['seed']}, {failure['stage']}, {length} instructions")
    print(f"    {failure['message'].splitlines()[0]}", flush=True)
    return True


if __name__ == "__main__":
    chosen = [bug for bug in BUGS if all(word in bug.title for word in sys.argv[1:])]
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "vtakit"
        prepare(copy)
        caught = sum(is_caught(copy, bug) for bug in chosen)
    print(f"{caught} of {len(chosen)} caught")
    sys.exit(0 if caught == len(chosen) > 0 else 1)
