import numpy as np
import pytest

from pantrack.actors.messages import Frame, Truth
from pantrack.actors.runtime.virtual import VirtualRunner
from pantrack.actors.sim.camera import SimCamera
from pantrack.drivers.sim.settings import SimSettings


def film(camera, start_s=100.0):
    runner, frames = VirtualRunner([camera], start_s=start_s), []
    runner.observers.append(lambda event, now_s: isinstance(event, Frame) and frames.append(event))
    return runner, frames


def small(**settings):
    return SimCamera(SimSettings(world="walker", size_px=(64, 48), fps=20, delay_s=0.1, **settings))


def delays_s(camera, frames):
    return np.array([frame.capture_s - 100 - camera.exposure(frame.frame_id).world_s for frame in frames])


def test_a_frame_shows_where_the_head_was_one_delay_ago():
    camera = small()
    runner, frames = film(camera)
    for tick in range(15):
        runner.send(Truth(runner.now_s, (0.7 * tick, 0.0), (10.0, 0.0), 1 + 0.07 * tick))
        runner.run_for(0.07)
    assert [frame.frame_id for frame in frames[:19]] == list(range(1, 20))
    for frame in frames:
        shot, exposed_s = camera.exposure(frame.frame_id), frame.capture_s - 100.1
        assert (*shot.angle_deg, shot.zoom) == pytest.approx((10 * exposed_s, 0, 1 + exposed_s), abs=1e-9)
    assert camera.true_box(10).x < camera.true_box(1).x


@pytest.mark.parametrize("delay_s", [0.0, 0.3])
def test_the_delay_can_change_in_mid_run(delay_s):
    camera = small()
    runner, frames = film(camera)
    runner.run_for(1)
    camera.delay_s = delay_s
    runner.run_for(1)
    assert delays_s(camera, frames)[[0, -1]] == pytest.approx([0.1, delay_s], abs=1e-9)
    assert (np.diff([frame.capture_s for frame in frames]) > 0).all()


def test_jitter_and_dropped_frames_are_seeded():
    runs = []
    for _ in range(2):
        camera = small(jitter_s=0.003, dropped_share=0.2)
        runner, frames = film(camera)
        runner.run_for(12)
        runs.append([(frame.capture_s, frame.image.tobytes()) for frame in frames])
    assert runs[0] == runs[1]
    assert len(frames) == pytest.approx(0.8 * 240, rel=0.1)
    assert delays_s(camera, frames).std() == pytest.approx(0.003, rel=0.2)


def test_the_world_goes_on_through_a_restart():
    first, second = small(), small()
    film(first)[0].run_for(1)
    second.restore(first.snapshot())
    runner, frames = film(second, start_s=105.0)
    runner.run_for(0.2)
    assert frames[0].frame_id == 100 and delays_s(second, frames) == pytest.approx(0.1)
