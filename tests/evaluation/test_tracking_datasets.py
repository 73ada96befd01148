"""Data sets as people download and edit them."""

import math

import cv2
import numpy as np
import pytest

from pantrack.drivers.video import writing_video
from pantrack.errors import UserError
from pantrack.evaluation.tracking.datasets import find_clips
from pantrack.evaluation.tracking.truth import read_truth

HIDDEN = [math.nan] * 4


def write_pictures(folder, count):
    """Each is as bright as its number, and the names are not padded."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        cv2.imwrite(str(folder / f"{number}.png"), np.full((8, 8), number % 256, np.uint8))


def write_clip(folder, frames=3, boxes=3, pictures="", truth="groundtruth.txt"):
    write_pictures(folder / pictures, frames)
    (folder / truth).write_text("1,2,3,4\n" * boxes)


def names(root, *only):
    return [clip.name for clip in find_clips(root, only)]


@pytest.mark.parametrize(
    "text",
    [
        "10,20,30,40\nNaN,NaN,NaN,NaN\n1.5,2,3,4",
        "10\t20\t30\t40\r\n0\t0\t0\t0\r\n1.5\t2\t3\t4\r\n\r\n\r\n",
        "\ufeff 10  20 30 40 \nnan\n1.5, 2, 3, 4,\n",
        "10;20;30;40\n-1;-1;-1;-1\n1.5e0;2;3;4\n;;;\n;;;\n",
        '"10","20","30","40"\n0\n"1.5","2","3","4"\n',
        "10,30,20,20,40,50,30,60\n0,0,0,0,0,0,0,0\n1.5 6 1.5 2 4.5 2 4.5 6\n",
    ],
)
def test_every_spelling_gives_the_same_boxes(tmp_path, text):
    (tmp_path / "groundtruth.txt").write_bytes(text.encode())
    expected = [[10, 20, 30, 40], HIDDEN, [1.5, 2, 3, 4]]
    np.testing.assert_array_equal(read_truth(tmp_path / "groundtruth.txt"), expected)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "1,2,3",
        "1,2,3,4,5",
        "x,y,w,h",
        "1,2,inf,4",
        "m1,2,3,4,9,9",
        "1,5;2,5;3,5;4,5",
        "1,5\t2,5\t3,5\t4,5",
    ],
)
def test_a_line_that_is_not_a_box_is_named(tmp_path, line):
    (tmp_path / "groundtruth.txt").write_text(f"1,2,3,4\n{line}\n1,2,3,4\n")
    with pytest.raises(UserError, match="line 2"):
        read_truth(tmp_path / "groundtruth.txt")


@pytest.mark.parametrize(
    ("pictures", "truth", "corner"),
    [
        ("img", "groundtruth_rect.txt", [0, 1]),
        ("color", "groundtruth.txt", [1, 2]),
        ("", "groundtruth.txt", [1, 2]),
    ],
)
def test_reads_otb_and_vot_in_frame_order(tmp_path, pictures, truth, corner):
    write_clip(tmp_path / "ball", 11, 11, pictures, truth)
    for root in (tmp_path, tmp_path / "ball"):
        (clip,) = find_clips(root)
        assert clip.name == "ball"
        assert clip.truth[0].tolist() == [*corner, 3, 4]
        assert [frame[0, 0, 0] for frame in clip.frames()] == list(range(1, 12))


def test_knows_otbs_oddities(tmp_path):
    write_clip(tmp_path / "David", 770, 471, "img", "groundtruth_rect.txt")
    for video, boxes in (("Jogging", (3, 3)), ("Human4", (0, 3))):
        for subject, count in enumerate(boxes, 1):
            write_clip(tmp_path / video, 3, count, "img", f"groundtruth_rect.{subject}.txt")
    assert names(tmp_path) == ["David", "Human4.2", "Jogging.1", "Jogging.2"]
    assert names(tmp_path, "jogging") == ["Jogging.1", "Jogging.2"]
    assert find_clips(tmp_path, ["david"])[0].video.pictures[0].name == "300.png"


def test_unequal_counts_are_refused_with_both_numbers(tmp_path):
    write_clip(tmp_path / "pictures", frames=5, boxes=7)
    write_clip(tmp_path / "film", frames=0, boxes=7)
    with writing_video(tmp_path / "film/video.mp4", 30, (32, 32)) as write:
        for _ in range(9):
            write(np.zeros((32, 32, 3), np.uint8))
    for name, frames in (("pictures", 5), ("film", 9)):
        with pytest.raises(UserError, match=f"{frames} frames .* 7 boxes"):
            find_clips(tmp_path, [name])


def test_picks_sets_and_videos_by_name(tmp_path):
    for name in ("otb/Car1", "otb/Girl", "vot/car", "vot/ball", ".Trash/ball"):
        write_clip(tmp_path / name)
    assert names(tmp_path, "vot/") == ["vot/ball", "vot/car"]
    assert names(tmp_path, "car") == ["vot/car"]
    assert names(tmp_path, "car*", "OTB/girl") == ["otb/Car1", "otb/Girl", "vot/car"]
    with pytest.raises(UserError, match="did you mean 'ball'"):
        names(tmp_path, "bal")


def test_nothing_to_score_is_refused(tmp_path):
    with pytest.raises(UserError, match="no groundtruth"):
        find_clips(tmp_path)
    write_clip(tmp_path, boxes=0)
    with pytest.raises(UserError, match="holds no box"):
        find_clips(tmp_path)
