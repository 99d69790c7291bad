"""A progress bar for long work, shown only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich import progress as bars

from mirror.cli.terminal import console
from mirror.progress import OnProgress, Progress, Stage


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    # On a terminal, results are printed above the bar. Output to a file or a pipe is left alone.
    bar = bars.Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    )
    tasks: dict[Stage, bars.TaskID] = {}

    def update(progress: Progress) -> None:
        if progress.stage is Stage.WAITING:
            bar.console.print(f"{progress.stage}.")
            return
        if progress.stage not in tasks:
            for finished in tasks.values():
                bar.update(finished, visible=False)
            tasks[progress.stage] = bar.add_task(progress.stage, total=progress.total)
        bar.update(tasks[progress.stage], completed=progress.done)

    with bar if sys.stderr.isatty() else nullcontext():
        yield update
