"""One frame of `fusion`: expect, match, search if in doubt, judge, refine, learn."""


import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.trackers.base import Image, SearchHint, Tracker, TrackResult, in_view
from pantrack.algorithms.trackers.fusion.adviser import Adviser
from pantrack.algorithms.trackers.fusion.anchor import Anchor
from pantrack.algorithms.trackers.fusion.appearance import WINDOW, Match, nearness
from pantrack.algorithms.trackers.fusion.memory import Memories, Memory
from pantrack.algorithms.trackers.fusion.motion import Expectation, Motion
from pantrack.algorithms.trackers.fusion.pose import SUBJECT_SAMPLES, Pose
from pantrack.algorithms.trackers.fusion.presence import SURE
from pantrack.algorithms.trackers.fusion.scenery import Scenery
from pantrack.algorithms.trackers.fusion.search import Search
from pantrack.algorithms.trackers.fusion.shape import reshaped

_STOCKTAKING_INTERVAL = 16  # frames between portraits, snapshots and looks round for impostors
_FIRST_SURVEYS = 8
_NEARBY = nearness(SUBJECT_SAMPLES / 2)
_EXACTLY = nearness(SUBJECT_SAMPLES / 10)
_SCENERY = 1


class FusionTracker(Tracker):
    _network_interval = 3  # frames

    def _start(self, frame: Image, box: Box) -> None:
        files = self.assets.network_files
        self._adviser = Adviser(files, frame, box, self._network_interval) if files else None
        self._first = self._pose = self._looked = pose = Pose.of(box)
        self._memories = Memories(frame, pose)
        self._anchor = Anchor(frame, pose)
        self._motion_model = Motion(frame)
        self._scenery = Scenery()
        self._scenery.note(frame, pose)
        self._search, self._survey = Search(), Search()
        for _ in range(_FIRST_SURVEYS):
            self._survey.survey(frame, self._memories.suiting(frame, pose), pose)
        self._frames = self._frames_lost = 0

    @property
    def template(self) -> Image:
        left, top = np.round((WINDOW - self._pose.extent) / 2).astype(int)
        return self._memories.portrait[top:-top, left:-left]

    @property
    def search_window(self) -> Box:
        (x, y), (w, h) = self._looked.center, self._looked.step * WINDOW
        return Box.around((x, y), (w, h))

    def _locate(self, frame: Image, hint: SearchHint) -> TrackResult:
        self._frames += 1
        expected = self._motion_model.expect(frame, self._pose, hint, self._frames_lost)
        self._looked = pose = expected.pose
        memory = self._memories.suiting(frame, pose)
        match, found = self._find(frame, memory, expected)
        aligned = self._anchor.align(frame, match.pose) if found else None
        advice = None
        if self._adviser and aligned and hint.measured:
            self._adviser.stand_down()
        elif self._adviser and (
            advice := self._adviser.consult(frame, match.pose if found else pose, expected, seen=found)
        ):
            pose = advice.pose
            if advice.elsewhere or not found:
                match, aligned = memory.match(frame, pose, _EXACTLY), None
                found = memory.presence.believes(
                    match, min(self._frames_lost, 1)
                ) and not self._scenery.holds(frame, pose)
        found = found and in_view(match.pose.box, frame)
        confidence = memory.presence.confidence(match)
        if found:
            if not advice:
                pose = aligned or reshaped(match, memory, self._first)
            self._motion_model.saw(pose)
            self._learn(frame, memory, match, pose)
        self._frames_lost = 0 if found else self._frames_lost + 1
        self._pose = pose.confined(frame.shape[1::-1])
        box = self._adviser.outline(self._pose) if self._adviser else self._pose.box
        return TrackResult(box, confidence if found else confidence / 2, found)

    def _find(self, frame: Image, memory: Memory, expected: Expectation) -> tuple[Match, bool]:
        """The best match, and whether it is the subject."""
        presence = memory.presence

        def credible(match: Match) -> bool:
            return presence.believes(match, self._frames_lost) and expected.reaches(match.pose)

        match = memory.match(frame, expected.pose, expected.prior)
        if match.cut_off and presence.believes(match, 0):
            match = memory.match(frame, match.pose, _NEARBY)
        found = credible(match)
        if found and _SCENERY and self._is_scenery(frame, memory, match):
            if not self._frames_lost:
                memory.unlearn()
            match = memory.appearance.match(match.view, expected.prior * match.elsewhere)
            found = (
                presence.prefers(match, None, confirming=False)
                and expected.reaches(match.pose)
                and not self._scenery.holds(frame, match.pose)
            )
        if found and not presence.doubts(match):
            self._search.restart()
            return match, True
        other = self._search.find(frame, memory, expected, match if found else None)
        if other and not (_SCENERY and self._scenery.holds(frame, other.pose)):
            return other, True
        return match, found

    def _is_scenery(self, frame: Image, memory: Memory, match: Match) -> bool:
        if self._frames_lost:
            return self._scenery.holds(frame, match.pose)
        # Sliding off takes several frames, so one snapshot on every other frame is soon enough.
        return self._frames % 2 == 1 and self._scenery.holds(frame, match.pose, self._frames // 2)

    def _learn(self, frame: Image, memory: Memory, match: Match, pose: Pose) -> None:
        memory.learn(match, pose, self._motion_model.speed(pose))
        if memory.presence.confidence(match) > SURE and self._frames % _STOCKTAKING_INTERVAL == 0:
            self._memories.remember(frame, pose)
            self._scenery.note(frame, pose)
            self._survey.survey(frame, memory, pose)
