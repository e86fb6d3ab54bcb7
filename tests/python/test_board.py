"""Loading a bitstream, with a folder of plain files as the board."""

import struct

import pytest
import vtakit

MANAGER = "sys/class/fpga_manager/fpga0"
IO_PLL = 0xF8000108


@pytest.fixture
def root(tmp_path):
    """A Pynq-Z1: a crystal of 50 MHz, and an I/O PLL that multiplies it by 20."""
    tree = "sys/firmware/devicetree/base"
    files = {
        f"{tree}/compatible": b"xlnx,zynq-7000\0",
        f"{tree}/axi/slcr@f8000000/clkc@100/ps-clk-frequency": struct.pack(">I", 50_000_000),
        f"{MANAGER}/state": b"operating\n",
        f"{MANAGER}/flags": b"",
        f"{MANAGER}/firmware": b"",
        "lib/firmware/other": b"",
        "dev/mem": b"",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    with open(tmp_path / "dev/mem", "r+b") as memory:
        memory.truncate(2**32)
        memory.seek(IO_PLL)
        memory.write(struct.pack("<I", 20 << 12))
    return tmp_path


def bit_file(folder, design="top", date="2020/06/30"):
    content = b"\x00\x09" + b"\x0f\xf0" * 4 + b"\x00\x00\x01"
    for tag, text in zip("abcd", [design, "7z020clg400", date, "12:00:00"], strict=True):
        content += tag.encode() + struct.pack(">H", len(text) + 1) + text.encode() + b"\0"
    path = folder / "design.bit"
    path.write_bytes(content + b"e" + struct.pack(">I", 4) + b"\xaa\x99\x55\x66")
    return path


def test_a_bitstream_reaches_the_manager(root):
    loaded = vtakit.load_bitstream(bit_file(root), board_root=root)
    assert repr(loaded) == "LoadedBitstream(design='top', part='7z020clg400', clock_mhz=100.0)"
    firmware = root / "lib/firmware" / (root / MANAGER / "firmware").read_text()
    assert firmware.read_bytes() == b"\x66\x55\x99\xaa"
    assert vtakit.load_bitstream(bit_file(root), clock_mhz=130, board_root=root).clock_mhz == 125


def test_a_bad_load_names_its_cause(root):
    with pytest.raises(vtakit.Error, match="from 1 to 500 MHz"):
        vtakit.load_bitstream(bit_file(root), clock_mhz=0, board_root=root)
    with pytest.raises(vtakit.Error, match=r"missing\.bit"):
        vtakit.load_bitstream(root / "missing.bit", board_root=root)
    with pytest.raises(vtakit.Error, match="not a Zynq"):
        vtakit.load_bitstream(bit_file(root), board_root=root / "lib")


def test_upstreams_files_get_the_checks_of_the_command(root):
    with pytest.raises(vtakit.Error, match="before today's encoding"):
        vtakit.load_bitstream(bit_file(root, "vta_wrapper", "2019/07/25"), board_root=root)
    with pytest.raises(vtakit.Error, match="needs a clock of 100 MHz"):
        vtakit.load_bitstream(bit_file(root, "vta_wrapper"), clock_mhz=50, board_root=root)
