"""`pantrack tap`: watch or record a running system."""

import asyncio
import json
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table

from pantrack.actors.messages import Frame
from pantrack.actors.recording.traffic import Traffic
from pantrack.actors.runtime.client import BusClient
from pantrack.actors.runtime.codec import Envelope
from pantrack.actors.runtime.topics import TOPICS, Snapshot
from pantrack.actors.runtime.validation import plain
from pantrack.cli.options import config_option, find_bus
from pantrack.cli.params import PATH
from pantrack.errors import UserError, suggest
from pantrack.launch import run_until_signal

_KINDS = {topic.name: kind for kind, topic in TOPICS.items()}
_REPORT_EVERY_S = 1.0


@click.command(epilog=f"Topics: {', '.join(_KINDS)}.")
@click.argument("topics", nargs=-1, metavar="[TOPIC]...")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
@click.option("--stats", is_flag=True, help="Rates, sizes, ages and drops, and the time each hop takes.")
@click.option("--record", type=PATH, metavar="F.mcap", help="Record everything.")
@click.option("--seconds", type=click.FloatRange(0, 1e9), metavar="S", help="Stop after this long.")
@config_option
def tap(
    topics: tuple[str, ...],
    as_json: bool,
    stats: bool,
    record: Path | None,
    seconds: float | None,
    config_path: Path | None,
) -> None:
    """Show a running system's messages, until Ctrl-C. Frames and snapshots are shown only by name."""
    left_out = () if stats else (Frame, Snapshot)
    kinds = _chosen(topics) or [kind for kind in TOPICS if kind not in left_out]

    async def watch() -> None:
        async with BusClient(find_bus(config_path)) as client:
            client.require_running()
            jobs = [_record(client, record)] if record else []
            if stats:
                jobs.append(_show_stats(client, kinds, as_json))
            elif topics or as_json or not record:
                jobs.append(_show_messages(client, kinds, _json_line if as_json else _text_line))
            tasks = [asyncio.create_task(job) for job in jobs]
            try:
                done, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_EXCEPTION)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)  # a recording takes a moment to close
            await asyncio.gather(*done)

    run_until_signal(watch())


def _chosen(topics: tuple[str, ...]) -> list[type]:
    names = " ".join(topics).lower().replace(",", " ").replace("-", "_").split()
    for name in names:
        if name not in _KINDS:
            raise UserError(f"unknown topic {name!r}: {suggest(name, _KINDS)}")
    return [_KINDS[name] for name in names]


async def _record(client: BusClient, path: Path) -> None:
    from pantrack.actors.recording.tape import Tape

    tape = Tape(path, client.sockets.directory.running_config())
    click.echo(f"Recording to {tape.path}", err=True)
    await tape.record(client)


async def _show_messages(client: BusClient, kinds: list[type], line: Callable[[Envelope], str]) -> None:
    """A reader that stalls blocks this process alone, and ZeroMQ drops what it has no room for."""
    closed = asyncio.get_running_loop().create_future()

    def show(envelope: Envelope) -> None:
        try:
            print(line(envelope), flush=True)
        except BrokenPipeError as error:
            if not closed.done():
                closed.set_exception(error)

    with client.listen(kinds, show):
        await closed


def _fields(message: Any) -> dict[str, Any]:
    if isinstance(message, Frame):
        return {"frame_id": message.frame_id, "capture_s": message.capture_s, "shape": message.image.shape}
    return {"state_bytes": len(message.state)} if isinstance(message, Snapshot) else plain(message)


def _json_line(envelope: Envelope) -> str:
    topic = TOPICS[type(envelope.message)].name
    stamp = {"topic": topic, "sender": envelope.sender, "seq": envelope.seq, "sent_s": envelope.sent_s}
    return json.dumps(stamp | _fields(envelope.message))


def _text_line(envelope: Envelope) -> str:
    topic, fields = TOPICS[type(envelope.message)].name, _brief(_fields(envelope.message))[1:-1]
    return f"{envelope.sent_s:.3f} {topic:11} {fields}"


def _brief(value: Any) -> str:
    match value:
        case dict():
            words = (
                f"{key if key.isidentifier() else repr(key)}={_brief(item)}" for key, item in value.items()
            )
            return f"{{{' '.join(words)}}}"
        case list() | tuple():
            return f"({', '.join(map(_brief, value))})"
        case float():
            return f"{round(value, 3) + 0.0:.12g}"
    return repr(value)


async def _show_stats(client: BusClient, kinds: list[type], as_json: bool) -> None:
    traffic, console = Traffic(time.monotonic()), Console()
    in_place = sys.stdout.isatty() and not as_json
    with (
        client.listen(kinds, lambda envelope: traffic.take(envelope, time.monotonic())),
        Live(console=console, auto_refresh=False) if in_place else nullcontext() as live,
    ):
        while True:
            await asyncio.sleep(_REPORT_EVERY_S)
            report = traffic.report(time.monotonic())
            tables = Group(_table("topic", report["topics"]), _table("hop", report["hops"]))
            if live:
                live.update(tables, refresh=True)
            elif as_json:
                print(json.dumps(report), flush=True)
            else:
                console.print(tables)


def _table(heading: str, rows: dict[str, dict[str, float]]) -> Table:
    table = Table(heading, box=box.SIMPLE_HEAD)
    for column in next(iter(rows.values()), ()):
        table.add_column(column, justify="right")
    for name, row in rows.items():
        table.add_row(name, *(f"{value:.{2 if key.endswith('ms') else 0}f}" for key, value in row.items()))
    return table
