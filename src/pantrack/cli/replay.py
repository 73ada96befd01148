"""`pantrack replay`: run a recording through the actors again, and show what comes out differently."""

import json
import reprlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from pantrack.actors.recording.file import RecordingReader
from pantrack.cli.options import flags, overridden
from pantrack.cli.params import PATH
from pantrack.cli.progress import progress_bar
from pantrack.config.loading import from_data, with_values
from pantrack.errors import UserError
from pantrack.evaluation.replay import Replay
from pantrack.evaluation.replay.differences import TopicDifferences


@click.command()
@click.argument("path", type=PATH, metavar="F.mcap")
@flags("tracker", "weights", "controller", "shot")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def replay(path: Path, as_json: bool, **given: str | None) -> None:
    """Feed a recording through the actors in virtual time, and show where their outputs differ.

    With the recorded settings nothing differs. --tracker tracks the recorded frames afresh.
    """
    try:
        file = path.open("rb")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}; give a file made by --record") from error
    with file, progress_bar() as progress:
        recording = RecordingReader(file, path)
        # The recorder's files are not this computer's.
        recorded = with_values(
            from_data(recording.config), {"tracker.weights_dir": "", "tracker.color_names_file": ""}
        )
        run = Replay(
            overridden(recorded, **given), bool(given["tracker"]), bool(given["controller"] or given["shot"])
        )
        task = progress.add_task("kB", total=path.stat().st_size // 1000)
        run.play(recording, lambda: progress.update(task, completed=file.tell() // 1000))
    if not run.steps:
        raise UserError(f"{path} is too short to replay: record for a few seconds at least")
    if run.retracker and run.retracker.missing and not run.retracker.tracked:
        raise UserError(f"{path} has no frames to track: use --record, or set record.recent_frames")

    remarks = {
        "The file was cut short, and was read up to the cut.": recording.cut_short,
        f"After {run.gaps} gaps or restarts, replay went on from the next snapshot.": run.gaps,
        "Its snapshots are another version's, so the actors started afresh.": run.foreign_state,
        "Frames that the recording lacks kept their recorded detections.": run.retracker
        and run.retracker.missing,
    }
    notes = [text for text, applies in remarks.items() if applies]
    topics = dict(sorted(run.differences.topics.items()))
    if as_json:
        identical = not any(topic.differing for topic in topics.values())
        summary = {"identical": identical, "steps": run.steps, "notes": notes}
        click.echo(json.dumps(summary | {"topics": {name: asdict(topic) for name, topic in topics.items()}}))
    else:
        _print(topics, notes)


def _print(topics: dict[str, TopicDifferences], notes: list[str]) -> None:
    for name, topic in topics.items():
        verdict = f"{topic.differing} differ" if topic.differing else "all identical"
        click.echo(f"{name}: {topic.compared} messages, {verdict}")
        for key, found in topic.fields.items():
            frame = f" (frame {found.first_frame_id})" if found.first_frame_id else ""
            largest = f", by up to {found.largest:.3g} at {found.largest_s:.2f} s" if found.largest else ""
            click.echo(f"  {key} differs in {found.count}{largest}")
            change = f"{_brief(found.recorded)} became {_brief(found.replayed)}"
            click.echo(f"    first at {found.first_s:.2f} s{frame}: {change}")
    for note in notes:
        click.echo(note)


def _brief(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_brief, value))})"
    return f"{value:.5g}" if isinstance(value, float) else reprlib.repr(value)
