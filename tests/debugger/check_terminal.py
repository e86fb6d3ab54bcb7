"""Types at `vtakit debug` through a pseudo-terminal: Enter, a slip, Ctrl-C and Ctrl-D."""

import os
import pty
import select
import sys
import tempfile
import time
from pathlib import Path

# Minutes of work, in instructions of milliseconds.
PROGRAM = (
    ".uops k count=64\nload uop[0] dram=k size=64\nreset uop[0]\n"
    + "mul uop[0..63] iter=(100,100) imm=3\n" * 50_000
    + "finish\n"
)


def read_until(terminal, ending):
    text = b""
    while not text.endswith(ending):
        assert select.select([terminal], [], [], 60)[0], f"no {ending} after {text}"
        text += os.read(terminal, 4096)
    return text.decode()


def answer(terminal, keys):
    os.write(terminal, keys)
    return read_until(terminal, b"(vta) ")


def wait_until_reading(child):
    """A Ctrl-C between the prompt and the read, too quick for a person, would not end that read."""
    deadline = time.monotonic() + 60
    while Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[0] != "S":
        assert time.monotonic() < deadline
        time.sleep(0.01)


with tempfile.NamedTemporaryFile("w", suffix=".vta") as source:
    source.write(PROGRAM)
    source.flush()
    child, terminal = pty.fork()
    if child == 0:
        os.execv(sys.argv[1], ["vtakit", "debug", source.name])

    assert "Enter steps" in read_until(terminal, b"(vta) ")
    assert "0 | load uop[0]" in answer(terminal, b"\n")
    assert "error: the index is 9999" in answer(terminal, b"print acc[9999]\n")
    wait_until_reading(child)
    assert "|" not in answer(terminal, b"half a comm\x03")
    assert "1 | reset uop[0]" in answer(terminal, b"\n")
    os.write(terminal, b"step 50000\n")
    read_until(terminal, b"imm=3\r\n")
    assert "interrupted" in answer(terminal, b"\x03")
    assert answer(terminal, b"step 2\n").count("| mul") == 2
    os.write(terminal, b"\x04")
    assert os.waitpid(child, 0)[1] == 0
