#!/usr/bin/env python3
"""check_release.py armhf|aarch64

Checks that what tools/release.sh put into dist/ asks for nothing that a PYNQ 3 image lacks, and
runs it under qemu-user: the archive, and the wheel for Debian's Python.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Ubuntu 22.04 has glibc 2.35, and the run-time libraries of GCC 12.
NEWEST_SYMBOLS = {
    "GLIBC": (2, 35),
    "GLIBCXX": (3, 4, 30),
    "CXXABI": (1, 3, 13),
    "CXXABI_ARM": (1, 3, 3),
    "GCC": (12, 0, 0),
}
IMAGE_LIBRARIES = re.compile(
    r"ld-linux.*|libc\.so\.6|libm\.so\.6|libstdc\+\+\.so\.6|libgcc_s\.so\.1"
)


@dataclass
class Board:
    triplet: str
    machine: str
    qemu: list[str]


BOARDS = {
    "armhf": Board("arm-linux-gnueabihf", "armv7l", ["qemu-arm", "-cpu", "cortex-a9"]),
    "aarch64": Board("aarch64-linux-gnu", "aarch64", ["qemu-aarch64", "-cpu", "cortex-a53"]),
}


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=600)


def newest(pattern):
    return max((ROOT / "dist").glob(pattern), key=lambda file: file.stat().st_mtime)


def is_elf(file):
    return file.is_file() and file.read_bytes().startswith(b"\x7fELF")


def image_has(symbol_version):
    family, _, number = symbol_version.rpartition("_")
    if family not in NEWEST_SYMBOLS or not number[0].isdigit():
        return False
    return tuple(map(int, number.split("."))) <= NEWEST_SYMBOLS[family]


def check_needs(folder):
    """Each library must be the image's or come along, and each symbol's version be the image's."""
    binaries = [file for file in folder.rglob("*") if is_elf(file)]
    assert binaries, f"{folder.name} holds no program"
    bundled = {file.name for file in binaries}
    for binary in binaries:
        listing = output_of("readelf", "--wide", "--dynamic", "--version-info", binary)
        for library in re.findall(r"\(NEEDED\).*\[(.+)\]", listing):
            assert library in bundled or IMAGE_LIBRARIES.fullmatch(library), (binary, library)
        needs = re.findall(r"File: (\S+).*((?:\n.*Name: .*)+)", listing)
        assert needs, f"{binary} names no symbol version"
        for library, lines in needs:
            for version in re.findall(r"Name: (\S+)", lines):
                assert library in bundled or image_has(version), (binary, version)
    print(f"{folder.name}: {len(binaries)} binaries need nothing newer than Ubuntu 22.04")


def check_libcsv_is_replaceable(folder):
    """Its licence asks for that, and for the licence's text and the library's source."""
    for name in ["libcsv.so.3", "libcsv.copyright", "LGPL-2.1"]:
        assert any(folder.rglob(name)), f"{folder.name} lacks {name}"
    command = next(file for file in folder.rglob("vtakit") if file.is_file())
    assert "[libcsv.so.3]" in output_of("readelf", "--dynamic", command)
    assert any(ROOT.glob("dist/libcsv-source/libcsv_*.orig.tar.*"))


def unpack(file, scratch):
    folder = scratch / file.name
    shutil.unpack_archive(file, folder, "zip" if file.suffix == ".whl" else "gztar")
    return folder


def run_commands(board, folder, lstm):
    qemu = [*board.qemu, "-L", f"/usr/{board.triplet}"]
    steps = json.loads(output_of(*qemu, folder / lstm, "--steps", "4", "--json"))["h"]
    expected = (ROOT / "examples/lstm/data/expected.txt").read_text().split()
    assert [h for step in steps for cell in step for h in cell] == list(map(int, expected))
    output_of(*qemu, folder / "vtakit", "board", "test", "--backend", "sim")
    print(f"{folder.parent.name}: the LSTM and the self-test pass under {board.qemu[0]}")


def run_wheel(board, wheel, debian, environment):
    """Installs it with the board's own interpreter, which also judges the wheel's tag."""
    # Debian's installation scripts would have linked these into the library path.
    linear_algebra = ":".join(f"{debian}/usr/lib/{board.triplet}/{x}" for x in ["blas", "lapack"])
    qemu = [*board.qemu, "-L", debian, "-E", f"LD_LIBRARY_PATH={linear_algebra}"]
    venv = ["-m", "venv", "--without-pip", "--system-site-packages", environment]
    output_of(*qemu, debian / "usr/bin/python3", *venv)

    python = [*qemu, environment / "bin/python"]
    pip = next(ROOT.glob("build/venv/lib/*/site-packages/pip"))
    output_of(*python, pip, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    print(output_of(*python, ROOT / "tests/install/check_package.py", "sim"), end="")
    run_commands(board, environment / "bin", "vtakit-lstm")


def main(preset, scratch):
    board = BOARDS[preset]
    archive = unpack(newest(f"vtakit-*-{preset}.tar.gz"), scratch)
    check_needs(archive)
    check_libcsv_is_replaceable(archive)
    run_commands(board, next(archive.glob("*/bin")), "lstm")

    wheels = {x: newest(f"vtakit-*-cp{x}-linux_{board.machine}.whl") for x in ["310", "311"]}
    for version, wheel in wheels.items():
        folder = unpack(wheel, scratch)
        assert (folder / f"vtakit/_core.cpython-{version}-{board.triplet}.so").exists()
        check_needs(folder)
        check_libcsv_is_replaceable(folder)
    run_wheel(board, wheels["311"], ROOT / f"build-{preset}/debian", scratch / "wheel")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
