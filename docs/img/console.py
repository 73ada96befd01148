"""Draws console.jpg: the demo's console on a desktop and on a phone. Needs chromium."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

CONFIG = """
sim = {world = "walker", size_px = [854, 480]}
cycle.presets = {home = [0, 0], Gate = [20, -3]}
"""
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}


def photograph(link):
    os.nice(19)  # a browser with no GPU would take the cores from the demo
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for screen, wait_ms in ((DESKTOP, 12_000), (PHONE, 1500)):
            with browser.new_page(**screen) as page:
                page.goto(link)
                page.wait_for_timeout(wait_ms)  # fills the plots
                yield cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR)


with tempfile.TemporaryDirectory() as folder:
    config = Path(folder, "demo.toml")
    config.write_text(CONFIG)
    command = [sys.executable, "-m", "pantrack", "demo", "--config", config, "--listen", "127.0.0.1:0"]
    env = os.environ | {"PANTRACK_BUS": f"{folder}/bus"}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as demo:
        try:
            shots = list(photograph(next(line for line in demo.stderr if "Console:" in line).split()[-1]))
        finally:
            demo.terminate()

framed = [cv2.copyMakeBorder(shot, 10, 10, 10, 10, cv2.BORDER_CONSTANT, value=(72, 60, 52)) for shot in shots]
cv2.imwrite(str(Path(__file__).with_suffix(".jpg")), np.hstack(framed), [cv2.IMWRITE_JPEG_QUALITY, 72])
