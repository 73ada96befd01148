import cv2
import numpy as np
import pytest

from pantrack.drivers.video import CODECS, open_video, writing_video


def grey(level, size=(32, 24)):
    return np.full((size[1], size[0], 3), level, np.uint8)


@pytest.mark.parametrize("suffix", CODECS)
def test_frames_come_back_in_order_with_odd_sizes_padded(tmp_path, suffix, capfd):
    path = tmp_path / f"10:30 é{suffix}"
    with writing_video(path, 30000 / 1001, (33, 25)) as write:
        for level in range(0, 250, 50):
            write(grey(level, (33, 25)))
    video = open_video(path)
    assert (video.frame_count, video.size, round(video.fps, 2)) == (5, (34, 26), 29.97)
    for frames in video, video.read_ahead():
        assert [frame.mean() for frame in frames] == pytest.approx(range(0, 250, 50), abs=6)
    assert capfd.readouterr() == ("", "")


def test_pictures_come_in_natural_order_without_the_litter(tmp_path):
    for number in 10, 2, 1, 100:
        cv2.imwrite(str(tmp_path / f"frame{number}.PNG"), grey(number)[..., 0])
    for litter in "._frame1.png", "groundtruth.txt":
        (tmp_path / litter).write_text("x")
    assert [frame[0, 0].tolist() for frame in open_video(tmp_path)] == [[n] * 3 for n in (1, 2, 10, 100)]


def test_a_picture_that_does_not_belong_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), grey(0))
    cv2.imwrite(str(tmp_path / "2.png"), grey(0, (8, 8)))
    with pytest.raises(ValueError, match=r"2\.png is 8x8 but the first picture is 32x24"):
        list(open_video(tmp_path).read_ahead())
    (tmp_path / "2.png").write_text("x")
    with pytest.raises(ValueError, match=r"2\.png is not a picture"):
        list(open_video(tmp_path))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("none.mp4", "No such file"), ("", "no pictures"), ("a.mp4", "not a video"), ("a.txt", "not a video")],
)
def test_what_is_no_video_gets_one_message_and_no_noise(tmp_path, name, cause, capfd):
    for text in "a.mp4", "a.txt":
        (tmp_path / text).write_text("1,2,3,4\n" * 2000)
    with pytest.raises(ValueError, match=cause):
        open_video(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_a_failed_run_leaves_the_old_video(tmp_path):
    path = tmp_path / "old.mp4"
    path.write_text("old")
    with pytest.raises(KeyError), writing_video(path, 25, (32, 24)) as write:
        write(grey(0))
        raise KeyError
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"
