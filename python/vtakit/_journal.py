"""The results file of a sweep or a campaign.

It is JSON lines: a header that names the job, then an entry for each finished task. It only grows
by whole lines, so a crash can damage nothing but the last one.
"""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from ._core import VERSION
from .errors import Error

FORMAT = 1

File = str | os.PathLike[str]


class Entry(NamedTuple):
    task: Any
    result: Any


def to_key(value: object) -> str:
    """The same text for equal JSON data."""
    return json.dumps(value, sort_keys=True)


def _fits(value: Any, schema: Any) -> bool:
    """Whether JSON data is as a schema says.

    A schema is a type, a dictionary of schemas, a list of the one schema of all items, a tuple of
    alternatives, or a function that judges the value.
    """
    if isinstance(schema, type):
        return type(value) is schema
    if isinstance(schema, dict):
        has_keys = isinstance(value, dict) and value.keys() == schema.keys()
        return has_keys and all(_fits(value[name], schema[name]) for name in schema)
    if isinstance(schema, list):
        return isinstance(value, list) and all(_fits(item, schema[0]) for item in value)
    if isinstance(schema, tuple):
        return any(_fits(value, alternative) for alternative in schema)
    return bool(schema(value))


def _parse(line: bytes) -> Any:
    """The line's JSON data, or None."""
    try:
        return json.loads(line, parse_constant=int)  # Which refuses NaN and Infinity.
    except (ValueError, RecursionError):
        return None


def _is_header(data: Any) -> bool:
    return isinstance(data, dict) and data.keys() >= {"format", "vtakit", "job"}


def read_header(file: BinaryIO) -> dict[str, Any]:
    file.seek(0)
    header = _parse(file.readline())
    if not _is_header(header):
        raise Error(f"{file.name} is not a results file of vtakit: line 1 is not its header")
    if header["format"] != FORMAT:
        found = f"{file.name} has format {header['format']!r}, from vtakit {header['vtakit']}"
        raise Error(f"{found}, and this vtakit reads format {FORMAT}")
    return dict(header)


def read_entries(file: BinaryIO, schema: Entry) -> dict[str, Entry]:
    """Those after the header, by their tasks' keys. It stops before a last line cut short."""
    entries: dict[str, Entry] = {}
    for number, line in enumerate(file, start=2):
        if not line.strip():
            continue
        data = _parse(line)
        if data is None and not line.endswith(b"\n"):
            file.seek(-len(line), os.SEEK_CUR)
            break
        place = f"{file.name}:{number}"
        if _is_header(data):
            raise Error(f"{place}: a second header; keep each run's results in a file of their own")
        if not _fits(data, schema._asdict()):
            cause = "it is not JSON" if data is None else "a value is missing, unknown or wrong"
            raise Error(f"{place}: damaged, as {cause}; delete this line")
        entry = Entry(**data)
        if entries.setdefault(to_key(entry.task), entry) != entry:
            raise Error(f"{place}: an earlier line has another result for this task; delete one")
    return entries


@contextmanager
def open_results(path: File, mode: str) -> Iterator[BinaryIO]:
    name = os.fspath(path)
    if os.path.exists(name) and not os.path.isfile(name):
        raise Error(f"{name} is not a regular file, as a results file must be")
    try:
        file: Any = open(name, mode)  # noqa: SIM115 (the caller's own OSErrors must pass)
    except OSError as error:
        raise Error(f"cannot open {name}: {error.strerror}") from None
    with file:
        yield file


class Journal:
    """Starts or resumes a job's results file, and adds to it."""

    def __init__(self, file: BinaryIO, job: dict[str, Any], schema: Entry) -> None:
        self._file = file
        try:
            # Unlike flock, this lock does not pass to the forked workers of an executor.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Error(f"{file.name} is being written by another run") from None

        header = {"format": FORMAT, "vtakit": VERSION, **job}
        self.results: dict[str, Any] = {}
        file.seek(0)
        if to_key(header).encode().startswith(file.readline()):  # Empty, or cut short.
            file.truncate(0)
            self._append(header)
        else:
            self._check_same_job(read_header(file), header)
            self.results = {key: entry.result for key, entry in read_entries(file, schema).items()}
            self._end_after_whole_line()

    def add(self, entry: Entry) -> None:
        self._append(entry._asdict())

    def _append(self, data: object) -> None:
        self._write(to_key(data).encode() + b"\n")

    def _write(self, data: bytes) -> None:
        # Past the file object's buffer, which would try again, and raise again, when closed.
        try:
            while data:
                data = data[os.write(self._file.fileno(), data) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            raise Error(f"cannot write {self._file.name}: {error.strerror}") from None

    def _check_same_job(self, found: dict[str, Any], header: dict[str, Any]) -> None:
        name = self._file.name
        if found["vtakit"] != VERSION:
            raise Error(
                f"{name} is from vtakit {found['vtakit']}, whose cycles may differ from those of "
                f"{VERSION}; read it with vtakit.read_results, and name a new results file to run"
            )
        for setting, value in header.items():
            if to_key(found.get(setting)) != to_key(value):
                raise Error(f"{name} is from a run with other {setting!r}; name a new results file")

    def _end_after_whole_line(self) -> None:
        end = self._file.tell()
        self._file.truncate(end)
        if os.pread(self._file.fileno(), 1, end - 1) != b"\n":
            self._write(b"\n")
