import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pantrack.actors.events import PortData, PortWrite
from pantrack.actors.messages import Notice
from pantrack.drivers.heads.flir_replies import MAX_LINE_BYTES, Reply, ReplyParser
from pantrack.drivers.sim.heads.flir import FlirFake
from pantrack.drivers.sim.settings import SimHeadSettings
from support.heads import Bench

BANNER = (
    b"\r\n\r\n### PAN-TILT CONTROLLER\r\n### v3.3.0, (C)2010-2011 FLIR Commercial Systems, Inc., "
    b"All Rights Reserved\r\nInitializing...*\r\n"
)
REPLIES = [
    (b"*\r\n", [("ok", None)]),
    (b"ED *\r", [("ok", None)]),
    (b"PP-500 *\r\n", [("ok", None)]),
    (b"* -500\r\n", [("ok", -500)]),
    (b"\n* -500\r\n", [("ok", -500)]),
    (b"PP * -500\r\n", [("ok", -500)]),
    (b"* Current Pan position is -500\r\n", [("ok", -500)]),
    (b"PP * Current Pan position is -500\r\n", [("ok", -500)]),
    (b"* 46.2857 seconds arc per Pan position\r\n", [("ok", 46.2857)]),
    (b"* Pan acceleration is 2000 positions/sec^2\r\n", [("ok", 2000)]),
    (b"! Pan speed cannot exceed 2902 positions/sec\r\n", [("refused", None)]),
    (b"!P", [("limit", None)]),
    (b"* -5!T00\r\n", [("limit", None), ("ok", -500)]),
    (b"#P*\r\n", [("ok", None)]),
    (bytes.fromhex("21 54 21 54 21 50 21 50 2A 0D 0A"), [("limit", None)] * 4 + [("ok", None)]),
    (b"ok\r\n", [("garbage", None)]),
    (b"* 1\xff2\r\n", [("garbage", None)]),
]
PIECES = st.sampled_from(
    [b"*", b"!", b" ", b"P", b"T", b"\r\n", b"-", b"0", b"7", b"9" * 30, b".", b"* 0\r\n"]
)
NOISE = st.lists(st.one_of(PIECES, st.binary(max_size=400)), max_size=30)


@pytest.mark.parametrize(("data", "meaning"), REPLIES)
def test_replies_whole_and_byte_by_byte(data, meaning):
    for chunks in [data], [bytes([byte]) for byte in data]:
        parser = ReplyParser()
        assert [(reply.kind, reply.value) for chunk in chunks for reply in parser.feed(chunk)] == meaning


@given(NOISE)
def test_the_parser_survives_any_bytes_and_finds_the_next_line(chunks):
    parser = ReplyParser()
    for chunk in chunks:
        parser.feed(chunk)
    assert parser.feed(b"\r\n* 12\r\n")[-1] == Reply("ok", "12", 12)


def test_an_endless_line_is_garbage():
    assert ReplyParser().feed(b"*" * (MAX_LINE_BYTES + 1)) == [Reply("garbage")]


@given(NOISE, st.floats(0, 1))
def test_the_driver_survives_any_bytes_at_any_stage_and_moves_nothing(chunks, start_s):
    bench = Bench(connect=False)
    bench.run_for(start_s)
    for chunk in chunks:
        bench.send(PortData(chunk))
        bench.run_for(0.004)
    bench.run_for(2.0)
    assert bench.status.abilities.axes[0].step_deg == pytest.approx(0.012857, rel=1e-4)
    assert bench.angle_deg == (0.0, 0.0)


@given(NOISE)
def test_the_fake_survives_any_bytes(chunks):
    fake = FlirFake(SimHeadSettings(), 9600)
    for chunk in [*chunks, b" ED FT "]:
        fake.write(chunk, 0.0)
    fake.read(1e3)
    fake.write(b"PL ", 1e3)
    assert fake.read(2e3) == [b"* 31\r\n"]


@pytest.mark.parametrize(
    ("sent", "answer", "refused"),
    [
        (b"PP ", b"PP * Current Pan position is 0\r\n", 0),
        (b"ft ed pp ", b"ft *\r\ned *\r\n* 0\r\n", 0),
        (b"ED\rPP-500\r", b"ED\r*\r\n*\r\n", 0),
        (b"ED PS30 ", b"ED *\r\n! Motor speed cannot be less than 31 pos/sec\r\n", 1),
        (b"ED TP9999 ", b"ED *\r\n! Maximum allowable Tilt position is 2411\r\n", 1),
        (b"ED XX ", b"ED *\r\n! Illegal Command Entered\r\n", 1),
        (b"ED R ", b"ED *\r\n!T!T!P!P*\r\n", 0),
    ],
)
def test_the_fake_answers_as_the_manual_says(sent, answer, refused):
    fake = FlirFake(SimHeadSettings(), 9600)
    fake.write(sent, 0.0)
    assert b"".join(fake.read(10.0)) == answer
    assert fake.refused == refused


def test_bytes_take_time_on_the_fakes_line():
    fake = FlirFake(SimHeadSettings(), 9600)
    fake.echo = False
    fake.write(b"PP-12345 ", 0.0)
    assert fake.wake_s == pytest.approx(0.0125)


@pytest.mark.parametrize(("echo", "verbose"), list(itertools.product([True, False], repeat=2)))
def test_it_connects_from_any_saved_mode_and_sends_the_manuals_bytes(echo, verbose):
    bench = Bench(device="flir:x", connect=False)
    bench.fake.echo, bench.fake.verbose = echo, verbose
    bench.until_connected(within_s=1.0)
    pan = bench.status.abilities.axes[0]
    assert (pan.min_speed_dps, pan.max_speed_dps) == pytest.approx((0.4, 37.3), abs=0.01)
    bench.command(1.5, angle_deg=(500 * pan.step_deg, 0.0))
    writes = [write.data.hex(" ").upper() for write in bench.seen(PortWrite)]
    assert {"46 54 20", "45 44 20", "50 50 2D 35 30 30 20"} <= set(writes)
    assert bench.fake.refused == 0


@pytest.mark.parametrize("late_s", [0.0, 0.12, 0.2, 0.5])
def test_a_banner_on_connecting_is_no_fault(late_s):
    bench = Bench(connect=False)
    bench.run_for(late_s)
    bench.send(PortData(BANNER))
    bench.until_connected()
    assert bench.seen(Notice) == []


@pytest.mark.parametrize("baud", [2400, 9600, 115200])
def test_commands_never_queue(baud):
    bench = Bench(baud=baud)
    start_s = bench.now_s
    bench.command(2.0, angle_deg=(20.0, 5.0), velocity_dps=(1.0, 1.0))
    traffic = [type(event) for event in bench.seen((PortWrite, PortData), start_s)]
    assert len(traffic) > 50
    assert all(one is not other for one, other in itertools.pairwise(traffic))
