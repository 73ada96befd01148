"""`pantrack bench`: the table of benchmarks."""

import click

from pantrack.cli import LazyGroup


@click.group(
    cls=LazyGroup,
    table={
        "trackers": ("bench_trackers:trackers", "Score trackers on videos with ground truth."),
        "control": ("bench_control:control", "Compare the control laws in virtual time."),
        "heads": ("bench_heads:heads", "Calibrate, follow and stop with each driver's fake head."),
        "pipeline": ("bench_pipeline:pipeline", "Time the real processes from frame to command."),
        "correlation": ("bench_correlation:correlation", "Time direct and FFT correlation; retrain."),
        "soak": ("bench_soak:soak", "Run for a long time and watch for growth."),
    },
)
def bench() -> None:
    """Measure trackers, control laws or the pipeline on this computer."""
