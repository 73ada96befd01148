import contextlib
import dataclasses
import math

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pantrack.actors import messages
from pantrack.actors.messages import (
    Command,
    Detection,
    Estimate,
    Flow,
    Frame,
    HeadStatus,
    Hint,
    Message,
    Notice,
    Pose,
    Status,
    Written,
)
from pantrack.actors.requests import GoTo, Jog, Pause, Select
from pantrack.actors.runtime.codec import MAX_BODY_BYTES, Stamp, Step, decode, encode, split_log
from pantrack.actors.runtime.topics import REQUESTS, TOPICS
from pantrack.actors.runtime.validation import parse, plain
from pantrack.algorithms.boxes import Box
from pantrack.config import Config
from pantrack.errors import UserError
from pantrack.evaluation.control.scenarios import SCENARIOS
from pantrack.evaluation.control.simulation import Simulation

STAMP = Stamp(7, 1, 12.5, 3, (Step("tick", 0, 0, 12.25),))
COMMAND = Command(1.0, 1.25, (0.1, -0.2), (3.0, 4.0), frame_id=5, capture_s=0.9)


def sent(message, **options):
    parts = encode(message, TOPICS[type(message)].senders[0], STAMP, **options)
    return [bytes(part) for part in parts]


def command_with(**fields):
    return [b"command/controller", msgpack.packb([STAMP, plain(COMMAND) | fields])]


def hint_with(**fields):
    return [b"hint/predictor", msgpack.packb([STAMP, plain(Hint(1, *[(1.0, 2.0)] * 5)) | fields])]


def test_every_message_is_in_the_table_under_its_own_name():
    declared = {
        kind
        for kind in vars(messages).values()
        if dataclasses.is_dataclass(kind) and issubclass(kind, Message)
    }
    assert declared <= TOPICS.keys()
    assert len({topic.name for topic in TOPICS.values()}) == len(TOPICS)
    assert REQUESTS["go_to"] is GoTo


@given(st.tuples(*[st.floats(-1e9, 1e9)] * 4), st.integers(0, 2**40))
def test_a_message_and_its_stamp_arrive_bit_for_bit(box, frame_id):
    detection = Detection(frame_id, box[0], (640, 480), "kcf", 1, Box(*box), 0.5, True)
    envelope = decode(sent(detection))
    assert envelope.message == detection
    assert type(envelope.message.box) is Box
    assert (envelope.run, envelope.seq, envelope.sent_s, envelope.step_count, envelope.steps) == STAMP


@pytest.fixture(scope="module")
def real_messages():
    """The first and last of each kind, from a run with the real tracker."""
    simulation, seen = Simulation(SCENARIOS["bird"].config(Config(), calibrated=False)), {}
    simulation.runner.observers.append(lambda event, _: seen.setdefault(type(event), []).append(event))
    simulation.select()
    simulation.run_until(3.0)
    assert {Detection, Flow, Hint, Estimate, Command, Status, Pose, HeadStatus, Written} <= seen.keys()
    return [seen[kind][end] for kind in seen.keys() & TOPICS.keys() - {Frame} for end in (0, -1)]


def test_the_wire_changes_nothing_that_actors_send_so_placement_cannot_matter(real_messages):
    for message in real_messages:
        assert decode(sent(message)).message == message
        assert "float32" not in repr(message)  # equal to its float64, but sums with it round differently


def spoilt(data, number):
    """Each copy of plain data that has `number` in place of one of its floats."""
    if isinstance(data, float):
        yield number
    elif isinstance(data, dict):
        yield from (data | {key: bad} for key in data for bad in spoilt(data[key], number))
    elif isinstance(data, list):
        for at, item in enumerate(data):
            yield from ([*data[:at], bad, *data[at + 1 :]] for bad in spoilt(item, number))


@pytest.mark.parametrize("number", [math.nan, -math.inf, 1e15])
def test_no_field_of_any_message_lets_a_wild_number_in(real_messages, number):
    tried = 0
    for topic, body in map(sent, real_messages):
        for data in spoilt(msgpack.unpackb(body), number):
            tried += 1
            with pytest.raises(ValueError):
                decode([topic, msgpack.packb(data)])
    assert tried > 200


@pytest.mark.parametrize(
    "log", [b"", b"\x91\x01", b"\x91\x91\xc4\x00", b"\xdd\xff\xff\xff\xff", b"\x91" * 9999]
)
def test_a_bad_log_is_refused(log):
    with pytest.raises(ValueError):
        split_log(log)


def test_numpy_scalars_are_converted():
    box = Box(*np.arange(4, dtype=np.float32))
    detection = Detection(np.int64(3), np.float32(0.5), np.array([4, 3]), "kcf", 1, box, 1, np.True_, box)
    expected = Detection(3, 0.5, (4, 3), "kcf", 1, Box(0, 1, 2, 3), 1.0, True, Box(0, 1, 2, 3))
    assert decode(sent(detection)).message == expected
    assert decode(sent(Hint(1, *[np.ones(3, np.float32)] * 5))).message.zoom == (1, 1, 1)


@pytest.mark.parametrize("shape", [(6, 8, 3), (6, 8)])
def test_frames_arrive_read_only_even_from_a_view(shape):
    image = np.random.default_rng(0).integers(0, 255, shape, np.uint8)[:, ::-1]
    received = decode(sent(Frame(1, 2.0, image))).message.image
    assert np.array_equal(received, image)
    assert not received.flags.writeable


@pytest.mark.parametrize(
    "parts",
    [
        command_with(time_s=math.nan),
        command_with(velocity_dps=[math.inf, 0]),
        command_with(velocity_dps=[1e300, 0]),
        command_with(velocity_dps=[1, 2, 3]),
        command_with(velocity_dps="12"),
        command_with(angle_deg={"a": 1, "b": 2}),
        command_with(time_s="1.0"),
        command_with(time_s=True),
        command_with(time_s=None),
        command_with(find_reference="false"),
        command_with(frame_id=1.5),
        command_with(extra=1),
        [b"command/controller", msgpack.packb([STAMP, {}])],
        [b"command/controller", msgpack.packb([STAMP, [1, 2]])],
        [b"command/controller", msgpack.packb([[1, 2], plain(COMMAND)])],
        [b"command/controller", b"\x91" * 60_000],
        [b"command/controller", b"\xdd\xff\xff\xff\xff"],
        [b"command/controller"],
        [*command_with(), b"spare"],
        [b"command/camera", command_with()[1]],
        hint_with(x_px=[1.0]),
        hint_with(**dict.fromkeys(("capture_s", "x_px", "y_px", "sigma_px", "zoom"), [0] * 1025)),
        hint_with(old_path={"left_s": 0.0, "x_px": [], "y_px": []}),
        hint_with(capture_s=[], x_px=[], y_px=[], sigma_px=[], zoom=[]),
        sent(Notice("camera", "info", "x" * MAX_BODY_BYTES)),
        sent(Frame(1, 2.0, np.zeros((4, 4, 4), np.uint8))),
        sent(Frame(1, 2.0, np.zeros((4, 4), np.float32))),
        sent(Frame(1, 2.0, np.zeros((4, 4), np.uint8)), jpeg=b"no picture"),
        sent(Frame(1, 2.0, np.zeros((4, 4), np.uint8)))[:2],
    ],
    ids=lambda _: "bad",
)
def test_a_bad_message_is_refused(parts):
    assert decode(command_with()).message == COMMAND
    with pytest.raises(ValueError):
        decode(parts)


TOPIC_NAMES = st.sampled_from([f"{t.name}/{t.senders[0]}".encode() for t in TOPICS.values()])
ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats()
    | st.text(max_size=3)
    | st.binary(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)


@given(TOPIC_NAMES, st.lists(st.binary(), max_size=3))
def test_no_bytes_raise_anything_but_value_error(topic, rest):
    with pytest.raises(ValueError):
        decode([topic, *rest])


@given(st.sampled_from([field.name for field in dataclasses.fields(Command)]), ANYTHING)
def test_whatever_is_put_in_a_command_only_finite_numbers_come_out(name, value):
    with contextlib.suppress(ValueError):
        command = decode(command_with(**{name: value})).message
        figures = [figure for figure in dataclasses.astuple(command) if figure is not None]
        assert np.isfinite(np.hstack(figures)).all()


@pytest.mark.parametrize(
    ("kind", "data", "text"),
    [
        (Jog, {"velocity": [1, 2]}, "unknown key 'velocity': did you mean 'velocity_dps'?"),
        (Jog, {}, "velocity_dps is missing"),
        (Jog, {"velocity_dps": [1]}, "velocity_dps is [1]: give a list of 2 values in square brackets"),
        (Pause, {"paused": "false"}, "paused is 'false': give true or false, without quotes"),
        (Select, {"box": [1, math.nan]}, "box has an item that is nan: give a finite number"),
        (Select, [], "the data is []: give a table of keys and values"),
    ],
)
def test_a_refusal_names_the_key_and_the_fix(kind, data, text):
    with pytest.raises(UserError) as raised:
        parse(kind, data)
    assert str(raised.value) == text
