import socket
import stat
from contextlib import ExitStack, suppress
from urllib.parse import parse_qs, urlsplit

import pytest

from pantrack.actors.console.settings import DEFAULT_PORT, ConsoleSettings
from pantrack.actors.requests import Stop
from pantrack.errors import UserError
from support.bus import in_loop
from support.console import console

pytestmark = pytest.mark.usefixtures("bus_dir")

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
DOORS = [
    ("GET", "/", {}),
    ("GET", "/api/state", {}),
    ("GET", "/stream.mjpg", {}),
    ("GET", "/api/control", UPGRADE),
    ("GET", "/api/video", UPGRADE),
    ("POST", "/api/stop", {}),
]
OPEN = [200, 200, 200, 101, 101, 200]


async def statuses(http, headers=None, **params):
    found = []
    for method, path, own in DOORS:
        async with http.request(method, path, headers=own | (headers or {}), params=params) as response:
            found.append(response.status)
            response.close()
    return found


def token_of(station):
    return parse_qs(urlsplit(station.links[0]).query)["token"][0]


@in_loop
async def test_by_default_it_is_on_loopback_and_needs_no_token():
    assert ConsoleSettings().address()[0].is_loopback
    async with console() as (station, http):
        assert station.links == [f"http://127.0.0.1:{station.port}/"]
        assert await statuses(http) == OPEN
        tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
        assert await statuses(http, tunnel) == OPEN


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "[oops"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ],
)
@in_loop
async def test_other_sites_are_refused_at_every_door(headers):
    async with console() as (station, http):
        assert await statuses(http, headers) == [403] * len(DOORS)
        assert station.requests == []


@in_loop
async def test_browsers_are_told_not_to_embed_or_frame_it():
    async with console() as (_, http):
        for path in ("/", "/stream.mjpg"):
            async with http.get(path) as response:
                assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"
                assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("opened", [{"listen": "0.0.0.0:0"}, {"host_names": ("Roof.example",)}])
@in_loop
async def test_opened_to_others_it_needs_the_token(opened):
    async with console(**opened) as (station, http):
        token = token_of(station)
        for wrong in ({}, {"token": ""}, {"token": token[:-1]}, {"token": "é" * 24}):
            assert await statuses(http, **wrong) == [401] * len(DOORS)
        assert (await http.get("/snapshot.jpg")).status == 401
        assert station.requests == []
        assert await statuses(http, token=token) == OPEN
        assert await statuses(http, {"Authorization": f"Bearer {token}"}) == OPEN
        assert station.requests == [Stop(), Stop()]
        named = await statuses(http, {"Host": "roof.example", "Origin": "https://roof.example"}, token=token)
        assert named == (OPEN if "host_names" in opened else [403] * len(DOORS))
        assert await statuses(http, {"Origin": "http://other.example"}, token=token) == [403] * len(DOORS)


@in_loop
async def test_the_token_is_private_and_outlasts_a_restart(tmp_path):
    file, tokens = tmp_path / "new" / "token", []
    for forget in (False, True, False):
        async with console(host_names=("roof",), token_file=str(file)) as (station, _):
            tokens.append(token_of(station))
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        if forget:
            file.unlink()
    assert tokens[0] == tokens[1] != tokens[2]


@in_loop
async def test_an_emptied_token_file_does_not_open_the_console(tmp_path):
    (tmp_path / "token").write_text("\n")
    with pytest.raises(UserError, match="holds no token"):
        async with console(host_names=("roof",), token_file=str(tmp_path / "token")):
            pass


@in_loop
async def test_a_taken_default_port_is_passed_over_but_a_chosen_one_is_not():
    with ExitStack() as held:
        with suppress(OSError):  # already taken will do as well
            held.enter_context(socket.create_server(("127.0.0.1", DEFAULT_PORT)))
        async with console(listen="127.0.0.1") as (station, http):
            assert station.port != DEFAULT_PORT
            assert (await http.get("/")).status == 200
        taken = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        with pytest.raises(UserError, match="already in use; try another port"):
            async with console(listen=f"127.0.0.1:{taken}"):
                pass


@pytest.mark.parametrize(
    ("typed", "address", "port"),
    [(" LocalHost:80 ", "127.0.0.1", 80), ("0.0.0.0", "0.0.0.0", None), ("[::1]:9", "::1", 9)],
)
def test_addresses_as_people_type_them(typed, address, port):
    found = ConsoleSettings(listen=typed).address()
    assert (str(found[0]), found[1]) == (address, port)


@pytest.mark.parametrize("typed", ["", "8080", ":8080", "roof", "0.0.0.0:99999", "0.0.0.0:http"])
def test_an_address_that_could_mean_several_things_is_refused(typed):
    with pytest.raises(UserError, match="give an IP address"):
        ConsoleSettings(listen=typed)
