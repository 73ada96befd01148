import cv2
import numpy as np
import pytest

from pantrack.algorithms.calibration.flow import BackgroundMeter


def backdrop(seed):
    rng = np.random.default_rng(seed)
    layers = [
        cv2.resize(
            rng.normal(0, spread, (1200 // cell, 1600 // cell)), (1600, 1200), interpolation=cv2.INTER_CUBIC
        )
        for cell, spread in ((100, 25), (25, 14), (8, 9), (3, 5))
    ]
    return np.clip(sum(layers) + 120, 0, 255).astype(np.uint8)


BACKDROP = backdrop(0)


def view(shift_px=(0, 0), zoom=1.0, roll_deg=0.0, size=(640, 480)):
    """What was in the middle is now `shift_px` from it."""
    matrix = cv2.getRotationMatrix2D((800, 600), roll_deg, zoom * size[0] / 640)
    matrix[:, 2] += (np.array(size) - 1) / 2 - (800, 600) + shift_px
    return cv2.warpAffine(BACKDROP, matrix, size, flags=cv2.INTER_CUBIC)


def noisy(frame, index, sigma=8):
    noise = np.random.default_rng(index).standard_normal(frame.shape, np.float32)
    return np.clip(frame + sigma * noise, 0, 255).astype(np.uint8)


def compressed(frame, index):
    return cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 20])[1], cv2.IMREAD_COLOR)


def blurred(frame, index):
    return cv2.blur(frame, (1 + 2 * (index % 6), 3))


def vignetted(frame, index):
    y, x = np.ogrid[-1:1:480j, -1:1:640j]
    return (frame * (1 - 0.4 * (x**2 + y**2))).astype(np.uint8)


def stamped(frame, index):
    frame[:36] = 0
    for y in (28, 460):
        cv2.putText(frame, f"2026-01-02 10:44:{index:02} ROOF CAM", (10, y), 0, 1.0, 255, 2)
    return frame


def reexposed(frame, index):
    return cv2.convertScaleAbs(frame, alpha=1 + 0.6 * np.sin(index / 2))


def crossed(frame, index):
    """Someone a quarter of the picture wide, with a bolder pattern than the scene's, walks through."""
    frame[60:, 14 * index : 14 * index + 160] = cv2.equalizeHist(BACKDROP[:420, :160])
    return frame


def everything(frame, index):
    for trouble in (crossed, blurred, vignetted, reexposed, noisy, stamped, compressed):
        frame = trouble(frame, index)
    return frame


PATH_PX = np.column_stack([45 * np.sin(np.arange(30) / 4), 30 * np.sin(np.arange(30) / 3)])


@pytest.mark.parametrize(
    ("trouble", "within_px"),
    [
        (lambda frame, index: frame, 0.1),
        (noisy, 0.15),
        (compressed, 0.15),
        (blurred, 0.15),
        (vignetted, 0.1),
        (stamped, 0.1),
        (reexposed, 0.1),
        (crossed, 0.15),
        (everything, 0.6),
    ],
)
def test_the_shift_is_found_to_a_fraction_of_a_pixel(trouble, within_px):
    meter = BackgroundMeter()
    found = [meter.measure(trouble(view(shift), index)) for index, shift in enumerate(PATH_PX)]
    errors_px = np.hypot(*(np.array([shift for shift, _, _ in found]) - PATH_PX).T)
    assert np.sqrt(np.mean(errors_px**2)) < within_px
    assert min(quality for _, _, quality in found[1:]) > 0.1


@pytest.mark.parametrize("size", [(160, 120), (321, 243), (1280, 720), (1920, 1080), (480, 640)])
def test_the_shift_is_in_the_frames_own_pixels(size):
    meter = BackgroundMeter()
    for share in (0, 0.02, 0.05):
        shift_px, magnification, _ = meter.measure(view((share * size[0], -share * size[1]), size=size))
    assert shift_px == pytest.approx((0.05 * size[0], -0.05 * size[1]), abs=size[0] / 2000)
    assert magnification == pytest.approx(1, abs=0.002)


def test_a_trip_out_of_sight_and_back_leaves_no_drift():
    meter = BackgroundMeter()
    trip_px = [*range(0, 441, 40), *range(440, -1, -40)]
    found = [meter.measure(noisy(view((x, x / 2)), index))[0] for index, x in enumerate(trip_px)]
    assert found[11] == pytest.approx((440, 220), abs=1)
    assert found[-1] == pytest.approx((0, 0), abs=0.15)


def test_a_jump_of_a_quarter_of_the_picture_is_followed():
    meter = BackgroundMeter()
    meter.measure(view())
    assert meter.measure(view((160, -90)))[0] == pytest.approx((160, -90), abs=0.2)


def test_zoom_and_roll_are_not_taken_for_a_shift():
    meter = BackgroundMeter()
    for index in range(25):
        shift_px, magnification, _ = meter.measure(view(zoom=1.06**index, roll_deg=index / 3))
    assert magnification == pytest.approx(1.06**24, rel=0.005)
    assert shift_px == pytest.approx((0, 0), abs=0.5)


@pytest.mark.parametrize("sigma", [0, 2, 12])
def test_a_blank_wall_has_no_quality(sigma):
    meter, wall = BackgroundMeter(), np.full((480, 640), 150, np.uint8)
    assert max(meter.measure(noisy(wall, index, sigma))[2] for index in range(12)) < 0.1


def test_it_outlasts_black_frames_at_the_start_and_on_the_way():
    meter, black = BackgroundMeter(), np.zeros((480, 640), np.uint8)
    for frame in [black, black, view(), view((5, 0)), *[black] * 12]:
        quality = meter.measure(frame)[2]
    assert quality == 0
    assert meter.measure(view((60, 20)))[0] == pytest.approx((60, 20), abs=0.1)


def test_a_picture_too_small_to_measure_has_no_quality():
    meter = BackgroundMeter()
    assert [meter.measure(view(size=(20, 12)))[2] for _ in range(2)] == [0, 0]
