import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import vtakit
from numpy.testing import assert_array_equal
from vtakit import Config, Design, Device, Kernel, Loop, MicroOp

BACKENDS = [
    "sim",
    pytest.param("rtl", marks=pytest.mark.skipif(not vtakit.has_rtl(), reason="no RTL")),
]


@pytest.fixture
def dense(source):
    return (source / "examples/assembly/dense.vta").read_text()


@pytest.mark.parametrize("core", ["base", "fast"])
@pytest.mark.parametrize("backend", BACKENDS)
def test_lstm(source, backend, core):
    expected = np.loadtxt(source / "examples/lstm/data/expected.txt").reshape(-1, 3, 16)
    assert_array_equal(vtakit.lstm(len(expected), Device(backend, Design(core=core))), expected)


def test_digits_example(source, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Training spins on a busy machine otherwise.
    example = [sys.executable, source / "examples/python/digits.py"]
    lines = subprocess.run(example, check=True, capture_output=True, text=True).stdout.splitlines()
    assert len(lines) == 3
    assert all(float(line.split()[1].rstrip("%")) > 95 for line in lines)
    assert all(" in 1 launch " in line for line in lines[1:])


@pytest.mark.parametrize("config", [Config(), Config(batch=4, block=8, wgt_bytes=65536)])
def test_builder(draw, config):
    device = Device(design=Design(config), coherent=False)
    x, w = draw(8, config.block), draw(config.block, config.block)
    rows = 8 // config.batch
    weights = device.upload(vtakit.pack(w, "wgt", config))
    outputs = device.allocate(x.size)

    b = vtakit.Builder(config)
    b.load("inp", 0, device.upload(vtakit.pack(x, "inp", config)), rows)  # The program keeps it.
    b.load("wgt", 0, weights.address)
    b.reset(range(rows))
    b.gemm(Kernel([MicroOp()], inner=Loop(rows, dst=1, src=1)))
    b.alu("add", range(rows), range(rows))
    b.alu("shr", Kernel([MicroOp()], Loop(rows, dst=1)), imm=11)
    b.alu("max", range(rows), imm=0)
    b.store(outputs, 0, rows)
    program = b.finish()
    del b

    assert device.run(program).counters == program.estimate()
    assert program.disassemble()[-1].startswith("finish")
    y = vtakit.unpack(outputs.read(), "out", x.shape, config)
    assert_array_equal(y, np.maximum(x.astype(int) @ w.T >> 10, 0).astype(np.int8))
    with pytest.raises(vtakit.Error, match="another device"):
        Device(design=Design(config)).run(device.load(program))


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda: Config(block=12), "block is 12; it must be a power of two"),
        (lambda: Design(bus_bits=32), "64 or 128"),
        (lambda: Device("fpga"), "sim, rtl, board"),
        (lambda: vtakit.Builder().reset(range(0, 8, 2)), "consecutive"),
        (lambda: vtakit.Builder().alu("add", 0), "src or imm"),
        (lambda: vtakit.pack(np.ones((2, 2), np.int8), "acc"), "acc holds int32"),
        (lambda: Device().allocate(4).write(np.ones(5, np.int8)), "past the end"),
        (lambda: Device().allocate(5).read("int32"), "no whole number"),
        (lambda: vtakit.assemble("finish\njump 3"), "^2:1: "),
        (lambda: vtakit.read_case("nowhere"), "nowhere"),
        (lambda: vtakit.lstm(0), "steps"),
    ],
)
def test_misuse_names_its_cause(misuse, words):
    with pytest.raises(vtakit.Error, match=words):
        misuse()


def test_device_keywords_are_the_commands_options(tmp_path):
    (tmp_path / "config.json").write_text(Config(block=32).to_json())
    device = Device(
        design=Design(memory_latency=7, clock_mhz=50),
        config=tmp_path / "config.json",
        core="Fast",
        bus_bits=np.int64(128),
        clock_mhz=None,
    )
    assert device.design == Design(
        Config(block=32), core="fast", bus_bits=128, memory_latency=7, clock_mhz=50
    )
    with pytest.raises(vtakit.Error, match=r'^core: "slow" is not one of base, fast$'):
        Device(core="slow")
    with pytest.raises(vtakit.Error, match=r'^allow: "deadlock" is not one of race'):
        Device(allow=["race", "deadlock"])
    with pytest.raises(vtakit.Error, match=r"^max_cycles: "):
        Device(max_cycles=0)
    with pytest.raises(TypeError, match="no keyword 'cores'"):
        Device(cores="fast")


def test_a_board_is_opened_below_its_root(tmp_path):
    with pytest.raises(vtakit.Error, match="Zynq"):
        Device("board", board_root=tmp_path)


def test_designs_are_values(tmp_path):
    design = Design(Config(batch=2), core="fast", bus_bits=128, memory_latency=7, clock_mhz=50)
    assert {pickle.loads(pickle.dumps(design)), eval(repr(design))} == {design}
    (tmp_path / "vta_config.json").write_text('{"LOG_BATCH": 1}')
    assert Config.read(tmp_path / "vta_config.json") == design.config != Config()


@pytest.mark.parametrize("backend", BACKENDS)
def test_cases_round_trip(dense, tmp_path, backend):
    vtakit.assemble(dense).save(tmp_path / "case")
    case = vtakit.assemble(vtakit.read_case(tmp_path / "case").disassemble())
    assert vtakit.replay(case, Device(backend)).counters["gemm_counter"] == 4
    with pytest.raises(vtakit.Mismatch):
        vtakit.replay(vtakit.assemble(dense.replace("-120", "-121")), Device(backend))


@pytest.mark.cases
def test_a_recorded_case():
    folder = Path(os.environ["VTAKIT_CASES"], "networks/4x8-resnet18-c10")
    expected = json.loads((folder / "reference.json").read_text())["counters"]
    assert vtakit.replay(vtakit.read_case(folder)).counters.items() >= expected.items()
    assert vtakit.tune(folder / "reference.json").macs == 4 * 7 * 7 * 256 * 512


def test_a_fault_carries_its_diagnostics(dense):
    assert vtakit.check(vtakit.assemble(dense)) == []
    racy = vtakit.assemble(dense.replace("src=1                   pop_prev", "src=1"))
    with pytest.raises(vtakit.Fault) as caught:
        vtakit.check(racy)
    for fault in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (fault.kind, fault.instruction) == ("race", 4)
        assert fault.diagnostics[-1].severity == "error"
        assert str(fault).startswith("error[race]: instruction 4")
    assert vtakit.check(racy, allow=["race"])[0].severity == "warning"


def test_a_device_outlives_a_fault():
    device = Device()
    b = vtakit.Builder()
    b.raw("store out[0] dram=0 size=0 pop_prev")
    with pytest.raises(vtakit.Fault, match="deadlock"):
        device.run(b.finish())
    assert device.run(b.finish()).cycles > 0


def test_a_run_shows_itself(dense, tmp_path):
    run = vtakit.replay(vtakit.assemble(dense))
    assert str(run.cycles) in repr(run)
    assert run._repr_html_().startswith("<iframe")
    run.write_report(tmp_path / "report.html", "my layer")
    assert "my layer" in (tmp_path / "report.html").read_text()
    run.write_trace(tmp_path / "trace.json")
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    run.write_log(tmp_path / "log")
    assert len((tmp_path / "log").read_text().splitlines()) == 1 + 9

    bare = vtakit.replay(vtakit.assemble(dense), Device(timeline=False))
    assert bare._repr_html_() is None
    with pytest.raises(vtakit.Error, match="no timeline"):
        bare.write_trace(tmp_path / "none.json")
