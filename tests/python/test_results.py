"""read_results, on the files of release 0.1.0 and on those of today."""

import json
import shutil

import pytest
import vtakit

DENSE = {"op": "dense", "m": 4, "k": 16, "n": 16}


@pytest.fixture
def released(source, tmp_path):
    return shutil.copytree(source / "tests/released", tmp_path / "released")


def test_the_released_sweep_opens_whole(released):
    file = released / "sweep.jsonl"
    table = vtakit.read_results(file)
    assert table.axes == ["block", "core"]
    assert [(row["core"], row["cycles"]) for row in table] == [("base", 117_322), ("fast", 59_775)]
    entries = map(json.loads, file.read_text().splitlines()[1:])
    stored = [entry["task"] | entry["result"] for entry in entries]
    assert table.rows + table.invalid == stored[::-1]

    assert "117,322" in repr(table) and "need 36 bits" in repr(table)
    assert vtakit.design_of(table.pareto().rows[0]).core == "fast"
    with pytest.raises(vtakit.Error, match="the sweep's own"):
        table.write_csv(file)


def test_the_released_campaign_opens_whole(released):
    assert vtakit.read_results(released / "campaign.jsonl") == vtakit.Campaign(
        programs=200, instructions=12_043, rtl_cycles=295_465, inexact=0, findings=[]
    )


def test_another_release_is_not_resumed(released):
    before = {file: file.read_bytes() for file in released.glob("*.jsonl")}
    advice = r"from vtakit 0\.1\.0.*vtakit\.read_results"
    with pytest.raises(vtakit.Error, match=advice):
        vtakit.sweep(released / "layer.json", {}, results=released / "sweep.jsonl")
    with pytest.raises(vtakit.Error, match=advice):
        vtakit.fuzz(range(300), results=released / "campaign.jsonl")
    assert before == {file: file.read_bytes() for file in released.glob("*.jsonl")}


def test_a_table_reads_back_with_its_columns_in_order(tmp_path):
    grid = {"block": [8, 16], "core": ["base", "fast"]}
    table = vtakit.sweep(DENSE, grid, trials=1, results=tmp_path / "results", progress=False)
    read = vtakit.read_results(tmp_path / "results")
    assert read == table
    assert list(read.rows[0])[:2] == ["block", "batch"]
    assert list(read.rows[0])[-1] == "workload_cycles"


def test_a_campaign_that_grew_counts_each_seed_once(tmp_path):
    options = {"rtl": False, "progress": False, "results": tmp_path / "results"}
    vtakit.fuzz(range(5), **options)
    grown = vtakit.fuzz(range(12), **options)
    assert vtakit.read_results(tmp_path / "results") == grown
    assert grown.programs == 12


def test_a_finding_reads_back_as_a_case(released):
    file = released / "campaign.jsonl"
    finding = {"seed": 7, "stage": "rtl", "message": "differs", "memory_latency": 20}
    finding["assembly"] = (released / "dense.vta").read_text()
    file.write_text(file.read_text().replace("null", json.dumps(finding), 1))
    (read,) = vtakit.read_results(file).findings
    assert read == vtakit.Finding(**finding)
    assert vtakit.replay(read.case).cycles > 0


def test_an_unfinished_file_is_read_as_far_as_it_goes_and_left_alone(released):
    file = released / "sweep.jsonl"
    whole = file.read_bytes()
    for content, valid, invalid in [
        (whole[:-1], 2, 2),
        (whole[:-9], 1, 2),
        (whole.splitlines()[0], 0, 0),
        (b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n\r\n"), 2, 2),
    ]:
        file.write_bytes(content)
        table = vtakit.read_results(file)
        assert (len(table), len(table.invalid)) == (valid, invalid)
        assert file.read_bytes() == content


@pytest.mark.parametrize(
    ("name", "right", "wrong", "words"),
    [
        ("sweep", '"format": 1, ', "", "not a results file"),
        ("sweep", '"format": 1', '"format": 2', "has format 2"),
        ("sweep", '"sweep"', '"sleep"', "results of 'sleep'"),
        ("sweep", "59775,", "59775", "jsonl:4: damaged, as it is not JSON"),
        ("sweep", "124.5", "NaN", "jsonl:4: damaged"),
        ("sweep", '"fast"', '"FAST"', "jsonl:2: damaged, as a value is"),
        ("sweep", "59775,", '"59775",', "jsonl:4: damaged"),
        ("sweep", "[117322]", "[null]", "jsonl:5: damaged"),
        ("sweep", '"batch": 1, ', "", "jsonl:2: damaged"),
        ("campaign", "[100, 199]", "[100]", "jsonl:3: damaged"),
        ("campaign", "null", '{"seed": 3}', "jsonl:2: damaged"),
        ("campaign", "[100, 199]", "[0, 99]", "jsonl:3: an earlier line has another result"),
    ],
)
def test_damage_is_named(released, name, right, wrong, words):
    file = released / f"{name}.jsonl"
    file.write_text(file.read_text().replace(right, wrong, 1))
    with pytest.raises(vtakit.Error, match=words):
        vtakit.read_results(file)


def test_other_files_are_refused(released):
    (released / "empty").touch()
    (released / "joined").write_text((released / "sweep.jsonl").read_text() * 2)
    for name, words in [
        ("missing", "cannot open .*missing: No such file"),
        ("case", "not a regular file"),
        ("empty", "not a results file"),
        ("predictor.json", "not a results file"),
        ("case/w.bin", "not a results file"),
        ("joined", "joined:6: a second header"),
    ]:
        with pytest.raises(vtakit.Error, match=words):
            vtakit.read_results(released / name)
