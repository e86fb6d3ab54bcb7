"""Reads what a sweep or a fuzz campaign stored, in this release or an earlier one."""

from __future__ import annotations

from . import campaigns, sweeps
from ._journal import File, open_results, read_entries, read_header
from .campaigns import Campaign
from .errors import Error
from .table import Table


def read_results(path: File) -> Table | Campaign:
    """The table or the campaign in a results file, as far as its run has come.

    Nothing is run and the file is not changed, so the cycles are those of the release that wrote
    it. A table's rows are sorted by their axes.
    """
    with open_results(path, "rb") as file:
        job = read_header(file)["job"]
        if job == "sweep":
            points = read_entries(file, sweeps.ENTRY_SCHEMA).values()
            in_order = sorted(points, key=lambda entry: [entry.task[axis] for axis in sweeps.AXES])
            return sweeps.to_table(in_order, [path])
        if job == "fuzz":
            return campaigns.to_campaign(read_entries(file, campaigns.ENTRY_SCHEMA).values())
        raise Error(f"{file.name} holds the results of {job!r}, not of 'sweep' or 'fuzz'")
