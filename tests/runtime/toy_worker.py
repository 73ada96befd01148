"""A worker that speaks only the supervisor's link. The test says how each start of it behaves."""

import json
import os
import sys
import time

setup = json.loads(sys.stdin.readline())
name, behaviour = setup["names"][0], setup["behaviour"]


def report(kind, **data):
    os.write(setup["report_fd"], json.dumps([kind, data]).encode() + b"\n")


report("Built")
sys.stdin.readline()
if behaviour == "refuses":
    report("Said", notice={"actor": name, "level": "error", "text": "no port: plug it in"})
elif behaviour != "never starts":
    report("Ready", name=name, text="")
if behaviour == "complains":
    report("Said", notice={"actor": name, "level": "error", "text": "no zero: send home"})
if behaviour == "crashes":
    report("Failed", text="it broke")
    sys.exit(1)
while behaviour == "sticks":
    report("Beat", busy_s=1e6)
    time.sleep(0.01)
if behaviour == "hangs":
    time.sleep(100)
sys.stdin.read()
report("Saved", section=name, values_json="{}")  # shows the order in which they stop
