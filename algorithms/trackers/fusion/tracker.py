"""One frame of `fusion`: expect, match, search if in doubt, judge; and afterwards reshape and learn."""

import numpy as np

from pantrack.algorithms.boxes import Box
from pantrack.algorithms.images import Image
from pantrack.algorithms.trackers.base import SearchHint, Tracker, TrackResult, in_view
from pantrack.algorithms.trackers.fusion.adviser import Adviser
from pantrack.algorithms.trackers.fusion.anchor import Anchor
from pantrack.algorithms.trackers.fusion.appearance import Match
from pantrack.algorithms.trackers.fusion.memory import Memories, Memory
from pantrack.algorithms.trackers.fusion.motion import Expectation, Motion
from pantrack.algorithms.trackers.fusion.pose import SUBJECT_SAMPLES, Pose
from pantrack.algorithms.trackers.fusion.presence import BRIEF_FRAMES, CREDIBLE, SURE
from pantrack.algorithms.trackers.fusion.recall import Recall
from pantrack.algorithms.trackers.fusion.scenery import Scenery
from pantrack.algorithms.trackers.fusion.search import Search
from pantrack.algorithms.trackers.fusion.shape import CLEAR_RESPONSE, reshaped
from pantrack.algorithms.trackers.fusion.window import WINDOW, nearness

_STOCKTAKING_INTERVAL = 20  # frames between portraits, snapshots and looks round for impostors
_REVISION_INTERVAL = 3  # frames between lessons, while there is nothing new to learn
_FIRST_SURVEYS = 8
_WHOLE = 0.9  # of its box in the frame; any less, and the repeated border misleads
_NEARBY = nearness(SUBJECT_SAMPLES / 2)
_EXACTLY = nearness(SUBJECT_SAMPLES / 10)
# Sizes drift between the times that the anchor measures them, so this share of a change is not believed.
_SKEPTICISM = 0.16


class FusionTracker(Tracker):
    _predicts_for_itself = True
    _network_interval = 2  # frames

    def _start(self, frame: Image, box: Box) -> None:
        files = self.assets.network_files
        self._adviser = Adviser(files, frame, box, self._network_interval) if files else None
        self._course = Motion()
        self._frames = self._frames_lost = 0
        self._study(frame, box)

    def _study(self, frame: Image, box: Box) -> None:
        self._proportions = self._clear = self._pose = self._looked = pose = Pose.of(box)
        self._memories = Memories(frame, pose)
        self._anchor = Anchor(frame, pose)
        self._recall = Recall(pose)
        self._scenery = Scenery()
        self._scenery.note(frame, pose)
        self._search, self._survey = Search(), Search()
        for _ in range(_FIRST_SURVEYS):
            self._survey.survey(frame, self._memories.suiting(frame, pose), pose)
        self._known_size = pose.size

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
        expected = self._course.expect(frame, self._pose, hint, self._frames_lost)
        self._looked = pose = expected.pose
        memory = self._memories.suiting(frame, pose)
        match, seen = self._find(frame, memory, expected)
        recalled = self._recall.find(frame, memory, match, expected.reach_px) if seen else None
        if recalled and expected.reaches(recalled.pose):
            memory.appearance.forget()
            match = memory.match(frame, recalled.pose, _EXACTLY)
        aligned = self._anchor.align(frame, match.pose) if seen else None
        # At the frame's edge the network would hold the box back while the subject leaves.
        adviser = (
            self._adviser if self._adviser and not aligned and _is_whole(match.pose.box, frame) else None
        )
        advice = adviser.consult(frame, match, memory.presence, expected, seen=seen) if adviser else None
        if advice:
            pose = advice.pose
            if advice.elsewhere or not seen:
                match = memory.match(frame, pose, _EXACTLY)
                seen = memory.presence.believes(match, self._frames_lost) and not self._scenery.holds(
                    frame, pose
                )
        box = match.pose.box
        whole = _is_whole(box, frame)
        seen = seen and in_view(box, frame) and (whole or self._frames_lost <= BRIEF_FRAMES)
        if seen and not advice:
            pose = aligned or match.pose
        self._frames_lost = 0 if seen else self._frames_lost + 1
        placed = pose.confined(frame.shape[1::-1])
        known_size = placed.size if aligned else self._known_size * hint.scale_change

        def lesson() -> None:
            """A new shape leaves the centre where it is, so the command need not wait for it."""
            last, shaped = self._pose, pose
            if seen and whole and not (advice or aligned):
                shaped = reshaped(match, memory, self._proportions, self._clear, self._known_size)
            self._pose, self._known_size = shaped.confined(frame.shape[1::-1]), known_size
            if match.recent > CLEAR_RESPONSE or hint.scale_change != 1:
                self._clear = self._pose
            if seen:
                self._course.saw(last, shaped)
                self._learn(frame, memory, match, shaped, whole)

        self._lesson = lesson
        sides = zip(placed.size.tolist(), known_size.tolist(), strict=True)
        box = placed.box_of([side * (known / side) ** _SKEPTICISM for side, known in sides])
        confidence = memory.presence.confidence(match)
        score = confidence if seen else confidence * CREDIBLE
        return TrackResult(adviser.amended(box) if adviser else box, score, score > CREDIBLE)

    def _find(self, frame: Image, memory: Memory, expected: Expectation) -> tuple[Match, bool]:
        """The best match, and whether it is the subject."""
        presence = memory.presence
        match = memory.match(frame, expected.pose, expected.prior)
        if match.cut_off and presence.believes(match, 0):
            match = memory.match(frame, match.pose, _NEARBY)
        seen = presence.believes(match, self._frames_lost) and expected.reaches(match.pose)
        if seen and not presence.is_unmistakable(match) and self._is_scenery(frame, match):
            match = memory.appearance.match(match.view, expected.prior * match.elsewhere)
            seen = (
                presence.believes(match, self._frames_lost + 1)
                and expected.reaches(match.pose)
                and not self._scenery.holds(frame, match.pose)
            )
        if seen and not presence.doubts(match):
            self._search.restart()
            return match, True
        other = self._search.find(frame, memory, expected, match if seen else None)
        if other and not presence.is_unmistakable(other) and self._scenery.holds(frame, other.pose):
            self._search.dismiss()
        elif other:
            return other, True
        return match, seen

    def _is_scenery(self, frame: Image, match: Match) -> bool:
        if self._frames_lost:
            return self._scenery.holds(frame, match.pose)
        # Sliding off takes several frames, so one snapshot on every third frame is soon enough.
        return self._frames % 3 == 1 and self._scenery.holds(frame, match.pose, self._frames // 3)

    def _learn(self, frame: Image, memory: Memory, match: Match, pose: Pose, whole: bool) -> None:
        confidence = memory.presence.confidence(match)
        if self._frames % _REVISION_INTERVAL == 0 or not memory.presence.knows_well(match):
            memory.appearance.learn(
                match, pose.center, pace=memory.presence.pace(match), for_long=confidence > SURE
            )
        memory.presence.learn(match)
        turn = self._frames % _STOCKTAKING_INTERVAL
        if turn == 0 and confidence > SURE:
            self._memories.remember(frame, pose)
            self._scenery.note(frame, pose)
            self._survey.survey(frame, memory, pose)
        elif turn == 1 and confidence > SURE and whole and self._pose.outgrown:
            self._study(frame, self._pose.box)


def _is_whole(box: Box, frame: Image) -> bool:
    height, width = frame.shape[:2]
    return box.overlap(Box(0, 0, width, height)).area > _WHOLE * min(box.area, width * height / 2)
