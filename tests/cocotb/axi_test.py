"""Replays cases on the core, with cocotbext-axi as its host and its memory.

That library asserts on a burst that is too wide, crosses 4 KiB or misplaces WLAST. Every channel
pauses at random. The register offsets are typed here, from the manual, on purpose.
"""

import json
import logging
import os
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import (
    AddressSpace,
    AxiLiteBus,
    AxiLiteMaster,
    AxiReadBus,
    AxiResp,
    AxiSlaveRead,
    AxiSlaveWrite,
    AxiWriteBus,
    MemoryRegion,
)

FETCH, LOAD, COMPUTE, STORE = 0x0000, 0x1000, 0x2000, 0x3000
COUNT, ADDRESS, IDENTITY, STATUS, FAULT_INDEX, RESET = 0x10, 0x18, 0x114, 0x120, 0x124, 0x128
DONE = COMPUTE + 0x18
BASES = {"inp": 0x1010, "wgt": 0x1018, "uop": 0x2020, "acc": 0x2028, "out": 0x3010}
PAGE = 4096
DRAM_RANGE = 3


def pauses(seed):
    """Stretches of free flow, of stutter and of standstill."""
    rng = random.Random(seed)
    while True:
        chance = rng.choice([0, 0, 0.3, 0.7, 1])
        for _ in range(rng.randint(1, 30)):
            yield rng.random() < chance


class Bench:
    def __init__(self, dut):
        logging.getLogger("cocotb.bench").setLevel(logging.ERROR)
        self.dut = dut
        self.memory = AddressSpace(2**32)
        self.host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s"), dut.clk, dut.rst)
        writer = AxiSlaveWrite(AxiWriteBus.from_prefix(dut, "m0"), dut.clk, dut.rst, self.memory)
        readers = [
            AxiSlaveRead(AxiReadBus.from_prefix(dut, f"m{port}"), dut.clk, dut.rst, self.memory)
            for port in range(4 if os.environ["CORE"] == "fast" else 1)
        ]
        channels = []
        for end in [writer, self.host.write_if]:
            channels += [end.aw_channel, end.w_channel, end.b_channel]
        for end in [*readers, self.host.read_if]:
            channels += [end.ar_channel, end.r_channel]
        for seed, channel in enumerate(channels):
            channel.set_pause_generator(pauses(seed))
        # The default of two would hardly let bursts be outstanding.
        for channel in [writer.aw_channel, writer.b_channel, *(r.ar_channel for r in readers)]:
            channel.queue_occupancy_limit = 16

    async def power_on(self):
        cocotb.start_soon(Clock(self.dut.clk, 10, "ns").start())
        self.dut.rst.value = 1
        await ClockCycles(self.dut.clk, 8)
        self.dut.rst.value = 0
        await ClockCycles(self.dut.clk, 2)
        return self

    async def put(self, address, data):
        for page in range(address - address % PAGE, address + len(data), PAGE):
            if not self.memory.find_regions(page):
                self.memory.register_region(MemoryRegion(PAGE), page)
        await self.memory.write(address, data)

    async def come_to_rest(self):
        """Returns the status register."""
        while (status := await self.host.read_dword(STATUS)) & 1:
            pass
        return status

    async def launch(self, address, count):
        writes = [(ADDRESS, address), (COUNT, count), (LOAD, 0x81), (COMPUTE, 0x81), (STORE, 0x81)]
        for offset, value in [*writes, (FETCH, 0x01)]:
            await self.host.write_dword(offset, value)
        return await self.come_to_rest()

    async def reset(self):
        await self.host.write_dword(RESET, 1)
        await self.come_to_rest()
        self.memory.regions.clear()

    async def replay(self, folder):
        for run in json.loads((folder / "case.json").read_text())["runs"]:
            for blob in run["write"]:
                await self.put(blob["address"], (folder / blob["file"]).read_bytes())
            for memory, offset in BASES.items():
                await self.host.write_dword(offset, run["base"][memory])
            status = await self.launch(**run["instructions"])
            if run.get("wait", True):
                assert status == 0, folder
                assert await self.host.read_dword(DONE) == 1, folder
            for blob in run["expect"]:
                expected = (folder / blob["file"]).read_bytes()
                assert await self.memory.read(blob["address"], len(expected)) == expected, folder


@cocotb.test(timeout_time=20, timeout_unit="us")
async def registers_take_overlapping_and_partial_accesses(dut):
    bench = await Bench(dut).power_on()
    host = bench.host
    values = {offset: 0x1234_5000 + (offset << 16) for offset in BASES.values()}
    writes = [cocotb.start_soon(host.write_dword(*item)) for item in values.items()]
    reads = [cocotb.start_soon(host.read_dword(IDENTITY)) for _ in values]
    for write, read in zip(writes, reads, strict=True):
        await write
        assert await read == 0x5654_4B32
    for offset, value in values.items():
        assert (await host.write(offset + 2, b"\xab")).resp == AxiResp.OKAY
        assert await host.read_dword(offset) == value & 0xFF00_FFFF | 0x00AB_0000


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def fuzzed_programs_give_the_reference_results(dut):
    bench = await Bench(dut).power_on()
    folders = sorted(Path(os.environ["PROGRAMS"]).iterdir())
    assert folders
    for folder in folders:
        await bench.replay(folder)
        await bench.reset()


@cocotb.test(timeout_time=200, timeout_unit="us")
async def an_error_response_stops_the_core_until_a_reset(dut):
    bench = await Bench(dut).power_on()
    finish, load_inp, load_wgt, load_acc, store = 3, 2 << 7, 1 << 7, 3 << 7, 4 << 7 | 1
    # One row of 40 elements, from a page that does not exist.
    shape = 0x10_0000 << 26 | 1 << 64 | 40 << 80
    for transfer in [load_inp, load_wgt, load_acc, store]:
        program = [0, transfer | shape, finish]
        await bench.put(0, b"".join(word.to_bytes(16, "little") for word in program))
        assert await bench.launch(0, len(program)) >> 4 == DRAM_RANGE
        assert await bench.host.read_dword(FAULT_INDEX) == 1
        assert await bench.host.read_dword(DONE) == 0
        await bench.reset()
    await bench.replay(min(Path(os.environ["PROGRAMS"]).iterdir()))
