"""The progress bar that long commands share."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn


def progress_bar(*, hidden: bool = False) -> Progress:
    """Shown on standard error if that is a terminal, and gone when the work is done."""
    console = Console(stderr=True)
    return Progress(
        *Progress.get_default_columns()[1:],
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=hidden or not console.is_terminal,
    )
