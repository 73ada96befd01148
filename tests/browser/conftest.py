"""One real demo, and one real Chromium, for all the browser tests."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest

from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.view import View
from support.relay import Relay

# Wide enough that the walker never leaves the picture, and upside down, which the jog must allow for.
SIM = {"world": "walker", "fov_deg": 55.0, "roll_deg": 180.0}
DEVICES = {
    "phone": {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True},
    "desktop": {"viewport": {"width": 1280, "height": 800}},
}
PATIENCE_S = 30


class Demo:
    view = View(SimSettings(**SIM))

    def __init__(self, link):
        self.link = urlsplit(link)

    def ask(self, name, **body):
        urlopen(self.link._replace(path=f"/api/{name}").geturl(), json.dumps(body).encode()).close()

    def state(self):
        with urlopen(self.link._replace(path="/api/state").geturl()) as response:
            return json.load(response)

    def until(self, condition):
        give_up_s = time.monotonic() + PATIENCE_S
        while True:
            state = self.state()
            if all(state[part] for part in ("status", "head", "pose", "detection")) and condition(state):
                return state
            assert time.monotonic() < give_up_s, state

    def rest_at_home(self):
        self.ask("resume")
        self.ask("pause", paused=False)
        self.until(lambda state: state["status"]["mode"] != "stopped" and not state["head"]["jogging"])
        self.ask("home")
        self.until(lambda state: state["status"]["mode"] == "idle" and not any(state["pose"]["velocity_dps"]))


@pytest.fixture(scope="module")
def chromium():
    """Not for the whole session: while Playwright runs, no other test can start an event loop."""
    missing = pytest.fail if os.environ.get("PANTRACK_REQUIRE_TOOLS") == "1" else pytest.skip
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        missing("the console's browser tests need chromium on PATH: apt-get install chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def running_demo(chromium):
    with tempfile.TemporaryDirectory(prefix="pantrack-test-", dir="/tmp") as folder:
        config = Path(folder, "demo.toml")
        sim = "".join(f"{key} = {value!r}\n" for key, value in SIM.items())
        # A name of its own makes the console ask for the token without opening a port to the network.
        config.write_text(f"[sim]\n{sim}[sim.head]\nmax_zoom = 1.5\n[console]\nhost_names = ['roof']\n")
        places = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_STATE_HOME"), folder) | {
            "PANTRACK_BUS": f"{folder}/bus"
        }
        command = [sys.executable, "-m", "pantrack", "demo", "--config", config, "--listen", "127.0.0.1:0"]
        with subprocess.Popen(command, env=os.environ | places, stderr=subprocess.PIPE, text=True) as process:
            try:
                demo = Demo(next(line for line in process.stderr if "Console:" in line).split()[-1])
                demo.until(lambda state: state["detection"]["subject_id"])  # it picks one, once
                yield demo
            finally:
                process.terminate()


@pytest.fixture
def demo(running_demo):
    running_demo.rest_at_home()
    return running_demo


@pytest.fixture
def relay(demo):
    with Relay(demo.link.port) as relay:
        yield relay


@pytest.fixture(params=DEVICES)
def tab(request, chromium):
    """A blank page. Any script error, or request to another host, fails the test."""
    with chromium.new_context(**DEVICES[request.param]) as context:
        page, faults = context.new_page(), []
        page.touch = request.param == "phone"
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: urlsplit(sent.url).hostname == "127.0.0.1" or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture
def page(tab, demo, relay):
    """The console, through the relay, with video showing."""
    tab.goto(f"http://127.0.0.1:{relay.port}/?{demo.link.query}")
    tab.wait_for_selector("#video[data-frame-id]")
    tab.wait_for_selector("#mode:text-is('Idle')")
    return tab
