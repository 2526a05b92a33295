"""The progress bar of a run."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console


@contextmanager
def progress_bar(likely_rows: float) -> Iterator[Callable[[int], None]]:
    """Give a function that takes the rows done so far. Only a terminal gets the bar."""
    if not sys.stderr.isatty():
        yield lambda rows: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = BarColumn(), TaskProgressColumn(), "{task.completed:,} rows", TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", total=likely_rows)
        yield lambda rows: progress.update(task, completed=rows, total=max(likely_rows, 1.01 * rows))
