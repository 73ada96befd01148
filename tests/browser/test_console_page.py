import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from pantrack.algorithms.boxes import Box

LATE_FRAMES = 15  # half a second


def only(device):
    return pytest.mark.parametrize("tab", [device], indirect=True)


class Pointer:
    """A finger on the phone, a mouse on the desktop."""

    def __init__(self, page):
        self._page, self._devtools = page, page.context.new_cdp_session(page)

    def down(self, x, y):
        if self._page.touch:
            return self._touch("touchStart", {"x": x, "y": y})
        self._page.mouse.move(x, y)
        self._page.mouse.down()

    def move(self, x, y):
        self._touch("touchMove", {"x": x, "y": y}) if self._page.touch else self._page.mouse.move(x, y)

    def up(self):
        self._touch("touchEnd") if self._page.touch else self._page.mouse.up()

    def _touch(self, kind, *points):
        self._devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def press(page, selector):
    (page.tap if page.touch else page.click)(selector)


def on_screen(page, x_px, y_px):
    canvas = page.locator("#video").bounding_box()
    scale = min(canvas["width"] / 640, canvas["height"] / 480)
    return (
        canvas["x"] + canvas["width"] / 2 + (x_px - 320) * scale,
        canvas["y"] + canvas["height"] / 2 + (y_px - 240) * scale,
    )


def hold_pad_right(page):
    page.evaluate("scrollTo(0, 0)")
    pad, pointer = page.locator("#pad").bounding_box(), Pointer(page)
    pointer.down(pad["x"] + 0.68 * pad["width"], pad["y"] + pad["height"] / 2)
    return pointer


def walker_in(demo, frame_id):
    return demo.view.box((frame_id - 1) / demo.view.settings.fps)


def at_rest(state):
    return not state["head"]["jogging"] and not any(state["pose"]["velocity_dps"])


def stays_at_rest(demo):
    first = demo.until(at_rest)
    last = demo.until(lambda state: not at_rest(state) or state["time_s"] > first["time_s"] + 0.5)
    assert at_rest(last)


@pytest.mark.parametrize("gesture", ["tap", "drag"])
def test_selecting_on_late_video_finds_the_subject_in_the_present(page, demo, relay, gesture):
    def is_striding(frame_id):
        then, now = walker_in(demo, frame_id), walker_in(demo, frame_id + LATE_FRAMES)
        return abs(now.x - then.x) > 0.6 * then.w

    demo.ask("pause", paused=True)  # with the head at zero, the walker's true box is known
    demo.until(lambda state: all(is_striding(state["detection"]["frame_id"] + ahead) for ahead in (0, 5)))
    relay.hold_video()
    seen_id = int(page.get_attribute("#video", "data-frame-id"))
    seen, pointer = walker_in(demo, seen_id), Pointer(page)
    start, end = on_screen(page, seen.x, seen.y), on_screen(page, seen.x + seen.w, seen.y + seen.h)
    pointer.down(*(on_screen(page, *seen.center) if gesture == "tap" else start))
    relay.video_flows.set()  # newer frames arrive while the finger is down
    demo.until(lambda state: state["detection"]["frame_id"] >= seen_id + LATE_FRAMES)
    with page.expect_response("**/api/select*") as selecting:
        if gesture == "drag":
            pointer.move(*end)
        pointer.up()

    assert selecting.value.ok
    sent = selecting.value.request.post_data_json
    assert sent == {
        "frame_id": seen_id,
        "box": pytest.approx(seen.center if gesture == "tap" else seen, abs=3),
    }
    found = demo.until(lambda state: state["detection"]["found"])["detection"]
    box, truth = Box(*found["box"]), walker_in(demo, found["frame_id"])
    assert box.overlap(truth).area > 0.5 * min(box.area, truth.area)
    press(page, "#advice button:text('Carry on')")
    expect(page.locator("#mode")).to_have_text("Following")


def test_a_jog_ends_when_the_finger_lifts_or_the_connection_drops(page, demo, relay):
    pointer = hold_pad_right(page)
    # The camera is upside down, so the picture's right is the head's left.
    demo.until(lambda state: state["pose"]["angle_deg"][0] < -0.5)
    pointer.up()
    stays_at_rest(demo)

    hold_pad_right(page)
    demo.until(lambda state: state["head"]["jogging"])
    relay.up.clear()
    demo.until(at_rest)
    expect(page.locator("#mode")).to_have_text("Offline")
    relay.up.set()  # the jogs that were held up arrive now, and the finger is still down
    stays_at_rest(demo)
    expect(page.locator("#mode")).to_have_text("Idle")
    stays_at_rest(demo)


@only("desktop")
def test_arrow_keys_take_over_from_following_and_escape_stops(page, demo):
    frame_id = demo.state()["detection"]["frame_id"]
    demo.ask("select", box=walker_in(demo, frame_id), frame_id=frame_id)
    expect(page.locator("#mode")).to_have_text("Following")
    page.keyboard.down("ArrowUp")
    demo.until(lambda state: state["pose"]["velocity_dps"][1] < -5 and not state["detection"]["subject_id"])
    page.keyboard.press("Escape")
    expect(page.locator("#mode")).to_have_text("Stopped")
    demo.ask("resume")
    page.keyboard.down("ArrowUp")  # the key repeats, but was never lifted
    stays_at_rest(demo)


def test_stop_is_always_in_reach_and_holds_until_resume(page, demo):
    for scroll_px in (9999, 0):
        page.evaluate(f"scrollTo(0, {scroll_px})")
        expect(page.locator("#stop")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    for _ in range(2):
        press(page, "#stop")
        expect(page.locator("#mode")).to_have_text("Stopped")
    pointer = hold_pad_right(page)
    expect(page.locator("#toasts")).to_contain_text("stopped")
    pointer.up()
    assert at_rest(demo.state())
    press(page, "#advice button:text('Resume')")
    expect(page.locator("#mode")).to_have_text("Idle")


@only("phone")
def test_settings_reach_their_owners_and_names_stay_text(page, demo):
    name = "<img src=x onerror=oops()> & “gate”"
    page.fill("#preset-name", name)
    press(page, "#new-preset button")
    expect(page.locator("#presets button").first).to_have_text(name)
    assert page.locator("#presets img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]

    pointer = hold_pad_right(page)
    demo.until(lambda state: state["pose"]["angle_deg"][0] < -0.5)
    pointer.up()
    pan_deg = demo.until(at_rest)["pose"]["angle_deg"][0]
    press(page, "text=Set up")
    press(page, "#limits [data-axis=pan][data-end='0']")
    demo.until(lambda state: state["head"]["pan_limits_deg"] == pytest.approx([pan_deg, 159], abs=0.2))
    press(page, "#limits [data-axis=pan]:text('Clear')")
    demo.until(lambda state: state["head"]["pan_limits_deg"][0] < -150)

    press(page, "[aria-controls=follow]")
    press(page, "#presets button")
    demo.until(lambda state: abs(state["pose"]["angle_deg"][0]) < 0.1)
    for _ in range(2):
        press(page, "#presets [aria-label^=Delete]")
    expect(page.locator("#presets li")).to_have_count(0)

    for shot, tracker, zoom in (("stage", "kcf", 1), ("tight", "fusion", 0)):
        page.select_option("#shot", shot)
        page.select_option("#tracker", tracker)
        page.fill("#zoom", str(zoom))
        chosen = (shot, tracker, pytest.approx(1.5**zoom, abs=0.01))
        demo.until(
            lambda s, c=chosen: (s["status"]["shot"], s["detection"]["tracker"], s["pose"]["zoom"]) == c
        )


def test_a_wrong_token_is_refused_and_the_right_one_can_be_pasted(tab, demo):
    assert tab.goto(demo.link._replace(query="token=wrong").geturl()).status == 401
    expect(tab.locator("h1")).to_have_text("The token is missing or wrong")
    tab.fill("[name=token]", demo.link.query.removeprefix("token="))
    press(tab, "button")
    expect(tab.locator("#mode")).to_have_text("Idle")


@only("desktop")
def test_another_site_can_neither_watch_nor_drive_even_with_the_token(tab, demo):
    class OtherSite(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>Another site")

    attempts = """async ([origin, query]) => {
        const works = (thing, event) => new Promise((end) => {
            thing[event] = () => end(true);
            thing.onerror = () => end(false);
        });
        const picture = Object.assign(new Image(), { src: `${origin}/snapshot.jpg?${query}` });
        const socket = new WebSocket(`${origin.replace("http", "ws")}/api/video?${query}`);
        const watched = await Promise.all([works(picture, "onload"), works(socket, "onopen")]);
        await fetch(`${origin}/api/stop?${query}`, { method: "POST", mode: "no-cors" }).catch(() => {});
        return watched;
    }"""
    console = [f"http://{demo.link.netloc}", demo.link.query]
    with ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as site:
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        tab.goto(f"http://127.0.0.1:{site.server_port}/")
        assert tab.evaluate(attempts, console) == [False, False]
        site.shutdown()
    assert not demo.state()["head"]["stopped"]
    tab.goto(demo.link.geturl())  # the same attempts work from the console's own page
    assert tab.evaluate(attempts, console) == [True, True]
    demo.until(lambda state: state["head"]["stopped"])


@only("desktop")
def test_stop_interrupts_a_calibration(page):
    press(page, "text=Set up")
    press(page, "#calibrate")
    expect(page.locator("#mode")).to_have_text("Calibrating")
    press(page, "#stop")
    expect(page.locator("#calibration-report")).to_contain_text("interrupted")


@pytest.mark.slow
@only("phone")
def test_calibrating_shows_progress_and_its_findings(page, demo):
    press(page, "text=Set up")
    press(page, "#calibrate")
    expect(page.locator("#progress")).to_be_visible()
    expect(page.locator("#advice-title")).to_contain_text("Calibrating")
    expect(page.locator("#progress")).to_be_hidden(timeout=90_000)
    expect(page.locator("#calibration-report")).to_have_attribute("data-level", "good", timeout=1)
    fov_deg = demo.state()["status"]["calibration"]["fov_deg"]
    assert fov_deg == pytest.approx(55, rel=0.05)
    expect(page.locator("#calibration")).to_contain_text(f"{fov_deg:.1f}°")
