"""The recorder: a bus client that keeps the recent past, a whole recording, and clips."""

import asyncio
import math
import time
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from pantrack.actors.controller.cycle import FOLLOWING, WITH_SUBJECT
from pantrack.actors.messages import Mode, Status
from pantrack.actors.recording.clips import film_visit
from pantrack.actors.recording.feed import gather_logs, gather_pictures
from pantrack.actors.recording.recent import Recent, save_entries
from pantrack.actors.recording.settings import RecordSettings
from pantrack.actors.recording.shelf import Shelf
from pantrack.actors.recording.tape import Tape
from pantrack.actors.requests import SaveRecent
from pantrack.actors.runtime.link import HEALTH_S
from pantrack.actors.runtime.member import Member
from pantrack.errors import UserError

_LOGGED_S = HEALTH_S + 0.1  # by then every actor has sent its log
_ANSWER_S = _LOGGED_S + 0.7  # a slow board acknowledges a save before it has finished


async def serve(settings: RecordSettings, config: dict[str, Any], member: Member) -> None:
    """`config` goes into each recording, so it must hold no secrets."""
    tape = Tape(Path(settings.file), config) if settings.file else None
    async with asyncio.TaskGroup() as tasks:
        recorder = _Recorder(settings, config, member, tasks)
        if tape:
            recorder.spawn(tape.record(member))
        member.answer(recorder.save_on_request)
        member.ready(f"Recording to {tape.path}" if tape else "")
        await recorder.watch()


class _Recorder:
    def __init__(
        self, settings: RecordSettings, config: dict[str, Any], member: Member, tasks: asyncio.TaskGroup
    ) -> None:
        self._settings, self._config, self._member, self._tasks = settings, config, member, tasks
        self._recent, self._shelf = Recent(settings), Shelf(settings)
        self._saving = asyncio.Lock()
        if settings.recent_s:
            tasks.create_task(gather_logs(member, self._recent.take))
            if settings.recent_frames:
                tasks.create_task(gather_pictures(member, self._recent.take))

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[str]:
        """Trouble with the disk is said, and ends only this piece of work. The task gives that trouble."""

        async def guarded() -> str:
            try:
                await work
            except (UserError, OSError) as error:
                trouble = str(error) if isinstance(error, UserError) else f"cannot save: {error}"
                self._member.say("warning", trouble)
                return trouble
            return ""

        return self._tasks.create_task(guarded())

    async def watch(self) -> None:
        settings, saved_s = self._settings, -math.inf
        mode: Mode = "idle"
        visit_over: asyncio.Event | None = None  # each visit has its own, since the next may begin at once
        with self._member.subscribe(Status) as statuses:
            async for envelope in statuses:
                before, mode = mode, envelope.message.mode
                if visit_over and mode not in WITH_SUBJECT:
                    visit_over.set()
                    visit_over = None
                elif settings.clips and mode == "follow" and not visit_over:
                    self.spawn(self._film(visit_over := asyncio.Event()))
                lost = mode == "search" and before in FOLLOWING
                if lost and settings.save_on_loss and 0 < settings.recent_s < time.monotonic() - saved_s:
                    saved_s = time.monotonic()
                    self.spawn(self._save("lost"))

    async def save_on_request(self, _: SaveRecent) -> None:
        if not self._settings.recent_s:
            raise UserError("nothing is kept to save: set record.recent_s above 0")
        if self._saving.locked():
            raise UserError("a save is under way: try again in a moment")
        done, _running = await asyncio.wait([self.spawn(self._save("recent"))], timeout=_ANSWER_S)
        if done and (trouble := done.pop().result()):
            raise UserError(trouble)

    async def _save(self, kind: str) -> None:
        asked_s = time.monotonic()
        async with self._saving:
            await asyncio.sleep(asked_s + _LOGGED_S - time.monotonic())
            entries = list(self._recent.entries)
            path = self._shelf.new_path(kind, ".mcap")
            await asyncio.to_thread(save_entries, entries, asked_s, self._config, path)
            self._shelf.tidy(keep=path)
        self._member.say("info", f"Saved the last {self._settings.recent_s:g} s to {path}")

    async def _film(self, over: asyncio.Event) -> None:
        if path := await film_visit(self._member, self._shelf, over):
            self._shelf.tidy(keep=path)
            self._member.say("info", f"Saved the visit to {path}")
