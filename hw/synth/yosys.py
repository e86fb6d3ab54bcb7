"""Runs Yosys on the core's sources."""

import subprocess
import sys
from pathlib import Path

SYNTH = Path(__file__).resolve().parent
RTL = SYNTH.parent / "rtl"


def overrides(option: str, parameters: list[str]) -> str:
    """NAME=VALUE parameters as the options of a Yosys command."""
    return " ".join(f"{option} {parameter.replace('=', ' ')}" for parameter in parameters)


def run_yosys(commands: list[str], output: Path) -> None:
    """Reads the core and runs `commands` in this folder. Leaves yosys.log in `output`."""
    output.mkdir(parents=True, exist_ok=True)
    sources = " ".join(f"../rtl/{name}" for name in (RTL / "sources.f").read_text().split())
    script = [f"read_verilog -sv -noautowire -defer -I../rtl {sources}", *commands]
    log = output / "yosys.log"
    command = ["yosys", "-qq", "-l", str(log), "-p", "; ".join(script)]
    if subprocess.run(command, cwd=SYNTH, check=False).returncode != 0:
        sys.exit(f"Yosys failed; see {log}")
