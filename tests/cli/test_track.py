import io

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from pantrack.algorithms.overlay import FOUND_COLOR
from pantrack.cli import main
from pantrack.drivers.video import open_video, writing_video

FRAMES = 20
EDGE = "--box 20,30,24,24 --tracker edge"


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    """in.avi, in which a 24 px subject moves from (20, 30) by (3, 1) a frame."""
    monkeypatch.chdir(tmp_path)
    subject = cv2.resize(np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8), (24, 24))
    with writing_video(tmp_path / "in.avi", 25, (160, 120)) as write:
        for i in range(FRAMES):
            frame = np.full((120, 160, 3), 40, np.uint8)
            frame[30 + i : 54 + i, 20 + 3 * i : 44 + 3 * i] = subject
            write(frame)
    return tmp_path / "in.avi"


def track(arguments):
    return CliRunner().invoke(main, f"track {arguments}")


def rows_of(text):
    assert text.startswith("frame,x,y,w,h,score,found\n")
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1)


@pytest.mark.parametrize("options", [EDGE, "--box 20,30,24,24 --variant A2 --out -"])
def test_rows_go_to_standard_output(options):
    expected = [(i, 20 + 3 * i, 30 + i, 24, 24, 1, 1) for i in range(FRAMES)]
    np.testing.assert_allclose(rows_of(track(f"in.avi {options}").stdout), expected, atol=0.5)


def test_a_click_is_grown_into_a_box():
    rows = rows_of(track("in.avi --box 32,42 --tracker edge").stdout)
    assert (rows[0, 3:5] > 10).all()
    assert rows[-1, 1:3] - rows[0, 1:3] == pytest.approx((57, 19), abs=1)


def test_files_hold_every_frame(tmp_path):
    result = track(f"in.avi {EDGE} --out a.csv --video a.mp4")
    assert (result.exit_code, result.stdout) == (0, "")
    assert len(rows_of((tmp_path / "a.csv").read_text())) == FRAMES
    film = open_video(tmp_path / "a.mp4")
    assert (film.frame_count, film.fps, film.size) == (FRAMES, 25, (480, 360))
    top_of_last_box = list(film)[-1][3 * 49, 3 * 80 : 3 * 98]
    assert top_of_last_box.mean(axis=0) == pytest.approx(FOUND_COLOR, abs=50)


def test_a_file_cut_short_is_tracked_as_far_as_it_goes_with_a_warning(clip):
    clip.write_bytes(clip.read_bytes()[:-6000])
    result = track(f"in.avi {EDGE}")
    assert 2 < len(rows_of(result.stdout)) < FRAMES
    assert f"claims {FRAMES} frames" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (f"none.mp4 {EDGE}", "No such file"),
        ("in.avi --box 500,30,24,24 --tracker edge", "outside the 160x120 frame"),
        ("in.avi --box 20,30,0,24 --tracker edge", "0x24"),
        ("in.avi --box 20,30,24,24 --tracker egde", "did you mean 'edge'"),
        ("in.avi --box 20,30,24,24 --tracker kcf --variant a2", "--variant is for the edge tracker"),
        (f"in.avi {EDGE} --video ./in.avi", "overwrite the input"),
        (f"in.avi {EDGE} --video old.csv", "a name of its own"),
        (f"in.avi {EDGE} --out a.mp4", "use --video"),
        (f"in.avi {EDGE} --video a.gif", "end its name with"),
        (f"in.avi {EDGE} --video none/a.mp4", "choose another folder"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_no_file(tmp_path, arguments, cause):
    (tmp_path / "old.csv").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = track(f"--out old.csv {arguments}")
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_papers_own_footage(shared):
    folder = shared / "sequences/otb/Girl"
    rows = rows_of(track(f"'{folder}/video.mp4' --box 56,20,31,45 --tracker edge").stdout)
    truth = np.loadtxt(folder / "groundtruth.txt", delimiter=",")
    offsets = rows[:, 1:3] + rows[:, 3:5] / 2 - truth[:, :2] - truth[:, 2:] / 2
    close = np.hypot(*offsets.T) <= 20
    assert close[:80].all()
    assert close.mean() > 0.8
