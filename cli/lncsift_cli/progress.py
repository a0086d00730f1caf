"""Progress bars, on a terminal only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from lncsift._util.progress import Progress, no_progress


@contextmanager
def progress_bar(*, shown: bool = True) -> Iterator[Progress]:
    if not (shown and sys.stderr.isatty()):
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("Starting", total=None)

        def update(activity: str, done: int, total: int | None) -> None:
            if activity != bar.tasks[0].description:
                bar.reset(task, description=activity)
            bar.update(task, completed=done, total=total)

        yield update
