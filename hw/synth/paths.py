"""Finds the slowest path into each register of a routed design, and names it as the RTL does.

nextpnr reports only the one worst path, by the names of synthesised cells. It does write every
delay to an SDF file, and the sums are made again here.
"""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

Pin = tuple[str, str]  # a cell and one of its ports

# SDF gives a delay as (least:typical:greatest), in picoseconds.
DELAY = r"\(-?\d+:-?\d+:(-?\d+)\)"
INSTANCE = re.compile(r"\(INSTANCE (\S+)\)")
WIRE = re.compile(rf"\(INTERCONNECT (\S+)/(\w+) (\S+)/(\w+) {DELAY}")
GATE = re.compile(rf"\(IOPATH (\w+) (\w+) {DELAY}")
SETUP = re.compile(rf"\(SETUPHOLD \(posedge (\w+)\) \(posedge \w+\) {DELAY}")


@dataclass(frozen=True)
class TimedPath:
    start: str
    end: str = ""
    total_ps: int = 0
    wire_ps: int = 0


@dataclass(frozen=True)
class Arc:
    source: Pin
    delay_ps: int
    is_wire: bool


def read_delays(sdf: Path) -> tuple[dict[Pin, list[Arc]], dict[Pin, int]]:
    """The arcs into each pin, and the setup time of each pin that a clock samples."""
    arcs: dict[Pin, list[Arc]] = defaultdict(list)
    setups: dict[Pin, int] = {}
    cell = ""
    for line in sdf.read_text().replace("\\", "").splitlines():
        if match := INSTANCE.search(line):
            cell = match[1]
        elif match := WIRE.search(line):
            arcs[match[3], match[4]].append(Arc((match[1], match[2]), int(match[5]), True))
        elif match := GATE.search(line):
            arcs[cell, match[2]].append(Arc((cell, match[1]), int(match[3]), False))
        elif match := SETUP.search(line):
            setups[cell, match[1]] = int(match[2])
    return arcs, setups


def flip_flop_names(netlist: Path) -> dict[str, str]:
    """For each flip-flop's cell, the register of the RTL that it is a bit of."""

    # A net has a name in every module that it passes. Registers end in _q, or are outputs.
    def likeness(name: str) -> tuple[bool, bool, int]:
        return name.endswith("_q"), name.endswith(("_o", "_no")), name.count(".")

    modules = json.loads(netlist.read_text())["modules"].values()
    (top,) = (module for module in modules if "top" in module["attributes"])
    aliases = defaultdict(list)
    for name, net in top["netnames"].items():
        if not net["hide_name"]:
            for bit in net["bits"]:
                aliases[bit].append(name)
    return {
        name: max(aliases[cell["connections"]["Q"][0]], key=likeness, default=name)
        for name, cell in top["cells"].items()
        if cell["type"] == "TRELLIS_FF"
    }


def worst_paths(netlist: Path, sdf: Path) -> list[TimedPath]:
    """Slowest first, and one for each register or memory. Copies from a generate loop are one."""
    arcs, setups = read_delays(sdf)
    registers = flip_flop_names(netlist)

    def rtl_name(cell: str) -> str:
        # The cells of a memory are named after it, with numbers added.
        name = registers.get(cell) or re.sub(r"\.\d.*", "", cell)
        return re.sub(r"\[\d+\]", "[]", name.removeprefix("i_core."))

    @cache
    def slowest_to(pin: Pin) -> TimedPath | None:
        """None if no clock starts a path to the pin, as for a constant."""
        cell, port = pin
        if port.startswith("CLK"):
            return TimedPath(start=rtl_name(cell))
        paths = [
            replace(
                path,
                total_ps=path.total_ps + arc.delay_ps,
                wire_ps=path.wire_ps + (arc.delay_ps if arc.is_wire else 0),
            )
            for arc in arcs[pin]
            if (path := slowest_to(arc.source))
        ]
        return max(paths, key=lambda path: path.total_ps, default=None)

    paths = [
        replace(path, end=rtl_name(pin[0]), total_ps=path.total_ps + setup_ps)
        for pin, setup_ps in setups.items()
        if (path := slowest_to(pin))
    ]
    worst: dict[str, TimedPath] = {}
    for path in sorted(paths, key=lambda path: -path.total_ps):
        worst.setdefault(path.end, path)
    return list(worst.values())
