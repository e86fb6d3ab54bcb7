"""Independent tasks on any executor, with progress and a results file to resume from."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

from tqdm import tqdm

from ._core import VERSION
from .errors import Error

FORMAT = 1
MOST_TASKS = 1_000_000

File = str | os.PathLike[str]


def _key(value: object) -> str:
    return json.dumps(value, sort_keys=True)


class Journal:
    """JSON lines: a header that names the job, then a line for each finished task.

    It only grows by whole lines, so a crash can damage nothing but the last one.
    """

    def __init__(self, file: BinaryIO, job: dict[str, Any]) -> None:
        self._file = file
        self.results: dict[str, Any] = {}
        try:
            # Unlike flock, this lock does not pass to the forked workers of an executor.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Error(f"{file.name} is being written by another run") from None

        header = {"format": FORMAT, "vtakit": VERSION, **job}
        file.seek(0)
        first = file.readline()
        if _key(header).encode().startswith(first):  # Empty, or cut short.
            file.truncate(0)
            self._append(header)
        else:
            self._check_header(first, header)
            self._read_results(first)

    def add(self, task: object, result: object) -> None:
        self._append({"task": task, "result": result})

    def _append(self, entry: object) -> None:
        self._write(_key(entry).encode() + b"\n")

    def _write(self, data: bytes) -> None:
        # Past the file object's buffer, which would try again, and raise again, when closed.
        try:
            while data:
                data = data[os.write(self._file.fileno(), data) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            raise Error(f"cannot write {self._file.name}: {error.strerror}") from None

    def _check_header(self, line: bytes, header: dict[str, Any]) -> None:
        name = self._file.name
        try:
            found = json.loads(line)
            version = found["format"]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise Error(f"{name} is not a results file of vtakit") from None
        if version != FORMAT:
            raise Error(f"{name} has format {version}, and this vtakit reads format {FORMAT}")
        for setting, value in header.items():
            if _key(found.get(setting)) != _key(value):
                raise Error(f"{name} is from a run with other {setting!r}; name a new results file")

    def _read_results(self, header: bytes) -> None:
        line = header
        for number, line in enumerate(self._file, start=2):
            try:
                if line.strip():
                    entry = json.loads(line)
                    self.results[_key(entry["task"])] = entry["result"]
            except (ValueError, KeyError, TypeError, RecursionError):
                if line.endswith(b"\n"):
                    raise Error(f"{self._file.name}:{number}: damaged; delete this line") from None
                self._file.truncate(self._file.tell() - len(line))
                return
        if not line.endswith(b"\n"):
            self._write(b"\n")


@contextmanager
def _open_journal(path: File, job: dict[str, Any]) -> Iterator[Journal]:
    if os.path.exists(path) and not os.path.isfile(path):
        raise Error(f"{os.fspath(path)} is not a regular file, which a run needs to resume from")
    with open(path, "a+b") as file:
        yield Journal(file, job)


def spread(
    work: Callable[[Any], Any],
    tasks: Sequence[Any],
    *,
    job: dict[str, Any],
    executor: Executor | None,
    results: File | None,
    progress: bool,
    unit: str,
) -> list[Any]:
    """Returns work(task) for each task. Tasks, results and `job` must all be JSON data."""
    with ExitStack() as stack:
        journal = stack.enter_context(_open_journal(results, job)) if results else None
        done = journal.results if journal else {}
        keys = [_key(task) for task in tasks]
        waiting = {key: task for key, task in zip(keys, tasks, strict=True) if key not in done}
        # The work releases the GIL, so threads use every core, and also serve in a notebook.
        executor = executor or stack.enter_context(ThreadPoolExecutor(len(os.sched_getaffinity(0))))

        futures = {}
        for key, task in waiting.items():
            future = executor.submit(work, task)
            stack.callback(future.cancel)
            futures[future] = key

        resumed = len(tasks) - len(waiting)
        bar = tqdm(total=len(tasks), initial=resumed, unit=unit, disable=not progress)
        stack.enter_context(bar)
        for future in as_completed(futures):
            key = futures[future]
            done[key] = future.result()
            if journal:
                journal.add(waiting[key], done[key])
            bar.update()
        return [done[key] for key in keys]
