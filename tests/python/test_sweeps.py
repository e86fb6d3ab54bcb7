import csv
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from types import SimpleNamespace

import numpy as np
import pytest
import vtakit
from distributed import Client, LocalCluster
from vtakit import Config, Design

DENSE = {"op": "dense", "m": 32, "k": 128, "n": 64}
GRID = {"block": [16, 32], "core": ["base", "fast"], "bus_bits": np.array([32, 64])}


def sweep(workloads=DENSE, grid=GRID, **options):
    return vtakit.sweep(workloads, grid, **{"trials": 2, "progress": False, **options})


def count_lines(file):
    return file.read_text().count("\n") if file.exists() else 0


class Counting(ThreadPoolExecutor):
    submitted = 0

    def submit(self, *arguments):
        self.submitted += 1
        return super().submit(*arguments)


@pytest.mark.parametrize(("core", "yosys"), [("base", (131, 164)), ("fast", (139.5, 212))])
def test_resources_are_those_of_yosys(core, yosys):
    resources = Design(Config(), core=core).resources()
    assert (resources.bram36, resources.dsp) == yosys


def test_rows_agree_with_the_tuner(capsys, tmp_path):
    table = sweep([DENSE, vtakit.RESNET18[8]], progress=True)
    assert "8/8" in capsys.readouterr().err
    assert (len(table), len(table.invalid)) == (4, 4)
    assert all("32 bits wide" in point["reason"] for point in table.invalid)
    assert "32 bits wide" in repr(table) and "32 bits wide" in table._repr_html_()
    table.write_csv(tmp_path / "table.csv")
    lines = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert lines[0]["cycles"] == str(table.rows[0]["cycles"])
    assert lines[7]["reason"] == table.invalid[3]["reason"]
    for row in table:
        design = vtakit.design_of(row)
        assert row["workload_cycles"][0] == vtakit.tune(DENSE, design, vtakit.Tuning(2)).cycles
        assert row["cycles"] == sum(row["workload_cycles"])
        macs = 32 * 128 * 64 + 7 * 7 * 256 * 512
        assert row["utilisation"] == macs / row["cycles"] / design.peak_macs
        assert row["dram_bytes"] > 256 * 512


def test_utilisation_counts_neither_skipped_padding_nor_empty_lanes():
    grid = {"block": 8, "wgt_bytes": 32768, "acc_bytes": 32768, "inp_bytes": 8192, "bus_bits": 128}
    assert 0.5 < sweep(vtakit.RESNET18[9], grid, trials=24).rows[0]["utilisation"] <= 1
    assert sweep(vtakit.RESNET18[8], {"batch": 4}).rows[0]["utilisation"] <= 0.25


def test_pareto_front():
    scores = [(10, 5, 1), (20, 5, 1), (20, 3, 2), (30, 3, 1), (5, 9, 9), (20, 3, 2)]
    rows = [{"cycles": c, "bram36": b, "dsp": d, "core": "base"} for c, b, d in scores]
    table = vtakit.Table([], rows, [])
    assert [row["cycles"] for row in table.pareto()] == [5, 10, 20, 20, 30]
    assert [row["cycles"] for row in table.pareto("dsp")] == [5, 10]
    assert list(table.plot().axes[0].lines[0].get_xdata()) == [3, 3, 5, 9]
    with pytest.raises(vtakit.Error, match="no column 'luts'"):
        table.pareto("luts")


@pytest.mark.parametrize(
    ("workloads", "grid", "words"),
    [
        (DENSE, {"blocks": [8]}, "no axis 'blocks'"),
        (DENSE, {"block": []}, "no values"),
        (DENSE, {"block": [16.0]}, "integer"),
        (DENSE, {"core": "slow"}, "'base' or 'fast'"),
        (DENSE, {"memory_latency": range(2000), "block": range(2000)}, "more than 1,000,000"),
        ({"op": "dense", "m": 1, "k": 1}, {}, "n"),
        ([], {}, "no workloads"),
    ],
)
def test_a_wrong_request_is_refused(workloads, grid, words):
    with pytest.raises(vtakit.Error, match=words):
        sweep(workloads, grid)


def test_resumes_from_a_file_cut_anywhere(tmp_path):
    file = tmp_path / "results.jsonl"
    table = sweep(results=file)
    whole = file.read_bytes()
    ends = [i for i, byte in enumerate(whole) if byte == ord("\n")]
    for size in (0, 9, ends[0], ends[0] + 1, ends[3] - 9, ends[3], ends[3] + 1, len(whole)):
        file.write_bytes(whole[:size])
        with Counting() as executor:
            assert sweep(results=file, executor=executor) == table
        assert executor.submitted == sum(end > size for end in ends[1:])
        assert sorted(file.read_bytes().splitlines()) == sorted(whole.splitlines())

    file.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n\r\n"))
    with Counting() as executor:
        assert len(sweep(grid=[GRID, {"batch": 2}], results=file, executor=executor)) == 5
    assert executor.submitted == 1


def test_a_file_that_does_not_fit_is_left_alone(tmp_path):
    file = tmp_path / "results.jsonl"
    sweep(results=file)
    whole = file.read_bytes()
    for content, words in [
        (b"my notes", "not a results file"),
        (whole.replace(b'"format": 1', b'"format": 2'), "format 2"),
        (whole.replace(b'"trials": 2', b'"trials": 3'), "other 'trials'"),
        (whole.replace(b"128", b"129", 1), "other 'workloads'"),
        (whole.replace(b'"result"', b"?", 1), "results.jsonl:2: damaged"),
        (whole.replace(b'"dsp"', b'"lut"'), r"results.jsonl:\d: damaged"),
    ]:
        file.write_bytes(content)
        with pytest.raises(vtakit.Error, match=words):
            sweep(results=file)
        assert file.read_bytes() == content


def test_one_run_at_a_time_and_a_killed_one_resumes(tmp_path):
    file = tmp_path / "results.jsonl"
    options = f"{DENSE}, dict(memory_latency=range(1, 3000)), trials=2, results='{file}'"
    command = [sys.executable, "-c", f"import vtakit; vtakit.sweep({options}, progress=False)"]
    with subprocess.Popen(command) as other:
        while other.poll() is None and count_lines(file) < 40:
            time.sleep(0.002)
        other.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(vtakit.Error, match="another run"):
                sweep(results=file)
        finally:
            other.kill()
    with Counting() as executor:
        assert (
            len(sweep(grid={"memory_latency": range(1, 61)}, results=file, executor=executor)) == 60
        )
    assert executor.submitted < 60


def test_fuzz_campaigns_spread_and_resume(tmp_path):
    options = {"rtl": False, "progress": False, "results": tmp_path / "fuzz.jsonl"}
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        campaign = vtakit.fuzz(range(5, 125), executor=executor, **options)
    assert (campaign.programs, campaign.findings) == (120, [])
    with Counting() as executor:
        assert vtakit.fuzz(range(5, 125), executor=executor, **options) == campaign
    assert executor.submitted == 0
    assert (vtakit.fuzz(range(5), progress=False).rtl_cycles > 0) == vtakit.has_rtl()


def die_once(marker, work, point):
    """Kills the first worker that is given the fifth point, which leaves its process ID."""
    if point["memory_latency"] == 5 and not marker.exists():
        marker.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return work(point)


def test_a_dask_worker_is_killed_midway(tmp_path):
    file, marker = tmp_path / "results.jsonl", tmp_path / "killed"
    grid = {"memory_latency": range(1, 11)}
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            **loopback,
        ) as cluster,
        Client(cluster) as client,
    ):
        workers = client.run(os.getpid).values()
        executor = client.get_executor()
        deadly = SimpleNamespace(submit=partial(executor.submit, die_once, marker))
        table = sweep(grid=grid, results=file, executor=deadly)
    assert int(marker.read_text()) in workers
    assert table == sweep(grid=grid) == vtakit.read_results(file)
    assert count_lines(file) == 1 + 10
