"""Independent tasks on any executor, with progress and a results file to resume from."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any

from tqdm import tqdm

from ._journal import Entry, File, Journal, open_results, to_key

MOST_TASKS = 1_000_000


def spread(
    work: Callable[[Any], Any],
    tasks: Sequence[Any],
    *,
    job: dict[str, Any],
    schema: Entry,
    executor: Executor | None,
    results: File | None,
    progress: bool,
    unit: str,
) -> list[Entry]:
    """Returns each task with work(task). Tasks, results and `job` must all be JSON data.

    The entries of an existing results file must fit `schema`.
    """
    with ExitStack() as stack:
        journal = None
        if results:
            journal = Journal(stack.enter_context(open_results(results, "a+b")), job, schema)
        done = journal.results if journal else {}
        keys = [to_key(task) for task in tasks]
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
                journal.add(Entry(waiting[key], done[key]))
            bar.update()
        return [Entry(task, done[key]) for key, task in zip(keys, tasks, strict=True)]
