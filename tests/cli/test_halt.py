import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from pantrack.cli import main

pytestmark = pytest.mark.usefixtures("bus_dir")


def halt(*arguments):
    return CliRunner().invoke(main, ["halt", *arguments])


def test_a_visca_camera_is_sent_its_stop():
    with socket.socket(type=socket.SOCK_DGRAM) as camera, ThreadPoolExecutor() as pool:
        camera.bind(("127.0.0.1", 0))
        camera.settimeout(10)
        result = pool.submit(halt, "--ptu", f"visca:udp://127.0.0.1:{camera.getsockname()[1]}")
        packet, sender = camera.recvfrom(64)
        camera.sendto(bytes.fromhex("90 41 FF 90 51 FF"), sender)
        assert result.result().exit_code == 0
    assert (packet[:4].hex(), packet[6:9].hex()) == ("81010601", "0303ff")


def test_a_stop_that_cannot_be_sent_is_an_error(tmp_path):
    result = halt("--ptu", f"visca:{tmp_path}/gone")
    assert result.exit_code == 1 and "cannot stop visca:" in result.stderr


@pytest.mark.parametrize("arguments", [[], ["--ptu", "grbl:/dev/gone"]])
def test_other_heads_ports_are_not_opened(arguments):
    assert halt(*arguments).exit_code == 0
