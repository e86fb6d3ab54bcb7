"""Python's writers keep to the rules of the commands'."""

import os
import signal
import subprocess
import sys

import pytest
import vtakit

LAYER = {"op": "dense", "m": 4, "k": 16, "n": 16}
GRID = {"memory_latency": range(1, 40)}

SET_UP = f"""
import os, resource, vtakit
case = vtakit.read_assembly(os.environ["PROGRAM"])
run = vtakit.replay(case)
def sweep(**options):
    return vtakit.sweep({LAYER}, {GRID}, trials=0, progress=False, **options)
table = sweep()
"""
WRITERS = ["run.write_log", "run.write_trace", "run.write_report", "table.write_csv"]

needs_rtl = pytest.mark.skipif(not vtakit._core.has_rtl(), reason="this build has no RTL")


@pytest.fixture
def script(source, tmp_path):
    """Runs Python in the test's folder, after SET_UP."""

    def run(text):
        environment = os.environ | {
            "PROGRAM": str(source / "examples/assembly/dense.vta"),
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        }
        command = [sys.executable, "-B", "-c", SET_UP + text]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
        )

    return run


def on_full_disk(call):
    return f"resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)); {call}"


def last_line(text):
    return text.splitlines()[-1]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_writer_follows_a_link_and_keeps_the_old_file_on_a_full_disk(script, tmp_path, writer):
    (tmp_path / "link").symlink_to("file")
    assert script(f"{writer}('link')").returncode == 0
    whole = (tmp_path / "file").read_bytes()

    failed = script(on_full_disk(f"{writer}('link')"))
    assert last_line(failed.stderr).endswith("Error: cannot write link: File too large")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "file").read_bytes() == whole
    assert sorted(os.listdir(tmp_path)) == ["file", "link"]


def test_a_case_that_does_not_fit_leaves_nothing(script, tmp_path):
    assert "cannot write case/" in script(on_full_disk("case.save('case')")).stderr
    assert os.listdir(tmp_path) == []


def test_a_sweep_resumes_after_a_full_disk(script):
    failed = script(on_full_disk("sweep(results='results')"))
    assert last_line(failed.stderr).endswith("Error: cannot write results: File too large")
    assert script("assert sweep(results='results') == table").returncode == 0


def test_a_sweep_spares_its_files(tmp_path):
    layer, results, pipe = tmp_path / "layer.json", tmp_path / "results", tmp_path / "pipe"
    layer.write_text('{"op": "dense", "m": 4, "k": 16, "n": 16}')
    os.mkfifo(pipe)
    table = vtakit.sweep(layer, {}, results=results, progress=False)
    before = layer.read_bytes(), results.read_bytes()

    for file in (layer, results):
        with pytest.raises(vtakit.Error, match="the sweep's own"):
            table.pareto().write_csv(file)
    with pytest.raises(vtakit.Error, match="not a results file"):
        vtakit.sweep(layer, {}, results=layer, progress=False)
    with pytest.raises(vtakit.Error, match="not a regular file"):
        vtakit.sweep(layer, {}, results=pipe, progress=False)
    assert (layer.read_bytes(), results.read_bytes()) == before


@needs_rtl
def test_a_waveform_is_written_when_closed_or_when_its_device_ends(script, tmp_path):
    simulate = "device = vtakit.Device('rtl', wave='{}', power_up=1); vtakit.replay(case, device);"
    assert script(simulate.format("ended") + "del device").returncode == 0
    assert script(simulate.format("closed") + "device.close_wave(); os._exit(0)").returncode == 0
    assert (tmp_path / "ended").stat().st_size == (tmp_path / "closed").stat().st_size > 1000

    failed = script(simulate.format("full") + on_full_disk("device.close_wave()"))
    assert "Error: cannot write" in last_line(failed.stderr)
    killed = script(simulate.format("killed") + f"os.kill(os.getpid(), {signal.SIGTERM:d})")
    assert killed.returncode == -signal.SIGTERM
    assert sorted(os.listdir(tmp_path)) == ["closed", "ended"]
