"""Whether the libraries load, and the clashes between them that are common on these boards."""

import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from pantrack.doctor.findings import Finding

IMPORT_S = 60.0  # from a cold SD card
SYSTEM_PACKAGES = "usr/lib/python3/dist-packages"
REINSTALL = "run `sudo deploy/install.sh` again, or"

# module: (its package, others that write over the same files)
_LIBRARIES = {
    "numpy": ("numpy", ()),
    "cv2": (
        "opencv-python-headless",
        ("opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless"),
    ),
    "scipy.fft": ("scipy", ()),
    "zmq": ("pyzmq", ()),
    "serial": ("pyserial", ("serial", "serialx-compat")),
}
_NUMPY_CLASH = re.compile(r"dtype size changed|_ARRAY_API|multiarray failed|compiled (using|against)")


def run_python(code: str) -> tuple[bool, str]:
    """Whether it worked, and its last line. In another process, since a clash can crash the interpreter."""
    command = [sys.executable, "-P", "-c", code]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=IMPORT_S, check=False
        )
    except subprocess.TimeoutExpired:
        return False, f"no answer in {IMPORT_S:g} s"
    lines = (done.stderr if done.returncode else done.stdout).strip().splitlines()
    return not done.returncode, lines[-1] if lines else f"status {done.returncode}"


def check_libraries() -> Iterator[Finding]:
    versions = [f"Python {platform.python_version()}", f"pantrack {metadata.version('pantrack')}"]
    problems = []
    for module, (package, rivals) in _LIBRARIES.items():
        loaded, answer = run_python(f"import {module}; print({module.partition('.')[0]}.__version__)")
        present = _installed_together((package, *rivals))
        if len(present) > 1:
            text = (
                f"{' and '.join(present)} write over each other's files: "
                f"run `{_pip()} uninstall {' '.join(present)}`, then `{_pip()} install {package}`"
            )
            problems.append(Finding("warning" if loaded else "fault", text))
        elif not loaded:
            fix = f"{REINSTALL} `{_pip()} install --force-reinstall --no-deps {package}`"
            if _NUMPY_CLASH.search(answer):
                fix = f"it was built for another numpy, so {REINSTALL} make a new virtual environment"
            problems.append(Finding("fault", f"{package} does not load ({answer}): {fix}"))
        if loaded:
            versions.append(f"{package} {answer}")
    yield Finding("ok", ", ".join(versions))
    yield from problems


def picamera_problem(root: Path) -> str:
    """Why the system's Picamera2 cannot be used from here, and the fix. Empty if it can, or there is none."""
    if not find_spec("picamera2"):
        if (root / SYSTEM_PACKAGES / "picamera2").exists():
            return (
                f"this environment cannot see the system's Picamera2: {REINSTALL} make it with "
                "`/usr/bin/python3 -m venv --system-site-packages`, which must be Python 3.11+"
            )
        return ""
    loaded, answer = run_python("import picamera2")
    if loaded:
        return ""
    if _NUMPY_CLASH.search(answer):
        system = metadata.distributions(name="numpy", path=[str(root / SYSTEM_PACKAGES)])
        version = next((numpy.version for numpy in system), "VERSION")
        return (
            f"Picamera2 needs the system's numpy, which numpy {metadata.version('numpy')} hides: "
            f"{REINSTALL} `{_pip()} install numpy=={version} opencv-python-headless scipy`"
        )
    return f"Picamera2 does not load ({answer}): take it from `sudo apt install python3-picamera2`, not pip"


def _installed_together(packages: tuple[str, ...]) -> list[str]:
    """Those in the first folder that has any. Copies further down the path are hidden, and harmless."""
    for folder in sys.path:
        if found := [name for name in packages if any(metadata.distributions(name=name, path=[folder]))]:
            return found
    return []


def _pip() -> str:
    return f"{sys.executable} -m pip"
