import os
import subprocess
import sys

import pytest

PROGRAM = """
import numpy as np, threadpoolctl
threadpoolctl.threadpool_limits(2)
import pantrack

def threads():
    return [blas["num_threads"] for blas in threadpoolctl.threadpool_info() if "numpy" in blas["filepath"]]

def locate(*arguments):
    print(*threads())
    return plain_locate(*arguments)

tracker = pantrack.create_tracker()
plain_locate, tracker._locate = tracker._locate, locate
frame = np.random.default_rng(0).integers(0, 255, (120, 160, 3), np.uint8)
tracker.init(frame, (50, 40, 30, 30))
tracker.update(frame)
print(*threads())
"""


def test_blas_has_one_thread_inside_a_tracker_and_the_programs_own_number_outside():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    counts = subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True).split()
    if not counts:
        pytest.skip("this numpy brings no BLAS of its own")
    assert counts == ["1", "2"]
