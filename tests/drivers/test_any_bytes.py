"""Every driver survives any bytes at any moment, moves nothing for them, and connects afterwards."""

import random

import pytest

from pantrack.actors.events import PortData
from pantrack.drivers.heads import HEADS
from pantrack.drivers.sim.heads import FAKES
from pantrack.evaluation.control.heads import RIGS
from support.heads import rig_bench


def test_every_head_has_a_fake_and_a_rig():
    assert {ptu.head for ptu, _ in RIGS.values()} | {"loopback"} == set(HEADS.paths) == set(FAKES.paths)


def damaged(rng, replies):
    """Noise, or a real reply that is out of turn, cut short or has a byte changed."""
    if not replies or rng.random() < 0.3:
        return rng.randbytes(rng.choice([1, 2, 4, 9, 40, 5000]))
    data = bytearray(rng.choice(replies).data)
    data[rng.randrange(len(data))] ^= rng.choice([0, 1, 0x80, rng.randrange(256)])
    return bytes(data[: rng.choice([len(data), len(data), rng.randrange(len(data)) + 1])])


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 30))])
@pytest.mark.parametrize("name", RIGS)
def test_any_bytes(name, seed):
    rng, bench = random.Random(seed), rig_bench(name, connect=False)
    bench.run_for(rng.choice([0.01, 1.5]))
    say = bench.fake.say
    for _ in range(60):
        replies = bench.seen(PortData)[:200]
        if rng.random() < 0.5:
            bench.send(PortData(damaged(rng, replies)))
        else:  # in place of the next replies
            bench.fake.say = lambda data, time_s: say(damaged(rng, [PortData(data)]), time_s)
            bench.run_for(0.02)
            bench.fake.say = say
        bench.run_for(rng.choice([0, 0.01, 0.1, 1.0]))
    bench.run_for(3)
    bench.until_connected(within_s=30)  # 5000 bytes take 5 s at 9600 baud
    assert bench.rests_s < 0
    found, true = bench.status.abilities.axes, rig_bench(name).status.abilities.axes
    assert [axis.step_deg for axis in found] == [axis.step_deg for axis in true]
