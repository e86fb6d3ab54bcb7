"""The results of a sweep, as text, HTML, CSV and a plot."""

from __future__ import annotations

import csv
import html
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from . import _core
from ._journal import File
from .errors import Error

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = dict[str, Any]

_FORMATS = {"cycles": ",", "utilisation": ".1%", "dram_bytes": ",", "bram36": ".1f", "dsp": ""}
_LABELS = {"bram36": "BRAM36, estimated", "dsp": "DSP48E1, estimated", "dram_bytes": "DRAM bytes"}


def _cells(columns: list[str], rows: list[Row]) -> list[list[str]]:
    body = [[format(row[name], _FORMATS.get(name, "")) for name in columns] for row in rows]
    return [columns, *body]


def _as_text(cells: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if cells[0][-1] == "reason":
        widths[-1] = 0
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in cells)


def _as_html(cells: list[list[str]]) -> str:
    def line(tag: str, texts: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"

    body = "".join(line("td", texts) for texts in cells[1:])
    return f"<table><thead>{line('th', cells[0])}</thead><tbody>{body}</tbody></table>"


@dataclass(frozen=True, repr=False)
class Table:
    """A row for each valid design. `pandas.DataFrame(table.rows)` makes a data frame of them."""

    axes: list[str]
    """Those that vary. A row has all the others too."""
    rows: list[Row]
    invalid: list[Row]
    """The other points, each with its "reason"."""
    sources: tuple[str, ...] = field(default=(), compare=False)
    """The sweep's workload files and results file, which write_csv spares."""

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def pareto(self, *costs: str) -> Table:
        """The rows that no other beats in cycles and every cost, fastest first.

        The costs are columns in which less is better: by default, bram36 and dsp.
        """
        columns = ("cycles", *(costs or ("bram36", "dsp")))
        if self.rows and (unknown := set(columns) - self.rows[0].keys()):
            raise Error(f"there is no column {min(unknown)!r}; there are {', '.join(self.rows[0])}")

        def scores(row: Row) -> list[Any]:
            return [row[name] for name in columns]

        def beats(a: Row, b: Row) -> bool:
            return scores(a) != scores(b) and all(a[name] <= b[name] for name in columns)

        front: list[Row] = []
        for row in sorted(self.rows, key=scores):
            if not any(beats(kept, row) for kept in front):
                front.append(row)
        return replace(self, rows=front, invalid=[])

    def plot(self, cost: str = "bram36") -> Figure:
        """Cycles against one cost, with their Pareto front. It needs matplotlib."""
        from matplotlib import pyplot, ticker

        if not self.rows:
            raise Error("no design is valid, so there is nothing to plot")
        front = self.pareto(cost).rows[::-1]
        figure, chart = pyplot.subplots(figsize=(8, 5), layout="constrained")
        for core, colour in (("base", "tab:blue"), ("fast", "tab:orange")):
            if rows := [row for row in self.rows if row["core"] == core]:
                x, y = [row[cost] for row in rows], [row["cycles"] for row in rows]
                chart.scatter(x, y, s=18, color=colour, alpha=0.6, linewidths=0, label=core)
        x, y = [row[cost] for row in front], [row["cycles"] for row in front]
        chart.step(x, y, "o-k", where="post", fillstyle="none", lw=1, label="Pareto front")
        chart.set(xlabel=_LABELS.get(cost, cost), ylabel="Cycles", yscale="log")
        chart.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        chart.yaxis.set_major_formatter(ticker.EngFormatter())
        chart.yaxis.set_minor_formatter(ticker.NullFormatter())
        chart.grid(alpha=0.3)
        chart.legend()
        pyplot.close(figure)  # Or a notebook would show it twice.
        return figure

    def write_csv(self, file: File) -> None:
        """Writes every point. The last column holds the reason of an invalid one."""
        for source in filter(os.path.isfile, self.sources):
            if os.path.exists(file) and os.path.samefile(file, source):
                raise Error(f"cannot write {os.fspath(file)}: it is the sweep's own {source}")
        points = self.rows + self.invalid
        text = io.StringIO()
        writer = csv.DictWriter(text, list({name: None for row in points for name in row}))
        writer.writeheader()
        writer.writerows(points)
        _core.write_file(file, text.getvalue())

    def _parts(self) -> list[tuple[str, list[list[str]]]]:
        parts = [("", _cells([*self.axes, *_FORMATS], self.rows))]
        if self.invalid:
            parts.append(("Invalid points:\n", _cells([*self.axes, "reason"], self.invalid)))
        return parts

    def __repr__(self) -> str:
        return "\n\n".join(title + _as_text(cells) for title, cells in self._parts())

    def _repr_html_(self) -> str:
        return "".join(f"<p>{title}</p>{_as_html(cells)}" for title, cells in self._parts())
