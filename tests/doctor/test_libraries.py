"""Library clashes, planted in a folder at the front of the path."""

import pytest

from pantrack.doctor import libraries
from pantrack.doctor.cameras import list_cameras
from pantrack.drivers.cameras.settings import CameraSettings


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / libraries.SYSTEM_PACKAGES
    folder.mkdir(parents=True)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    for module in ("numpy", "cv2", "scipy", "zmq", "serial"):  # quicker to load than the real ones
        plant(folder, module, "__version__ = '1'")
    (folder / "scipy/fft.py").touch()
    return folder


def plant(site, module, code):
    (site / module).mkdir(exist_ok=True)
    (site / module / "__init__.py").write_text(code)


def record(site, package, version="1"):
    folder = site / f"{package.replace('-', '_')}-{version}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")


def test_each_broken_library_is_named_with_its_own_fix(site):
    record(site, "opencv-python")
    record(site, "opencv-python-headless")
    plant(site, "scipy", "raise ValueError('numpy.dtype size changed')")
    plant(site, "zmq", "import os; os.kill(os.getpid(), 9)")
    _, opencv, scipy, zmq = libraries.check_libraries()
    assert opencv.level == "warning" and "uninstall opencv-python-headless opencv-python`" in opencv.text
    assert scipy.level == "fault" and "built for another numpy" in scipy.text
    assert zmq.level == "fault" and "--force-reinstall --no-deps pyzmq" in zmq.text


@pytest.mark.parametrize(("source", "level"), [("picamera", "fault"), ("0", "warning")])
def test_a_numpy_that_breaks_picamera2_is_a_fault_only_for_those_who_use_it(site, tmp_path, source, level):
    plant(site, "picamera2", "raise ValueError('numpy.dtype size changed, may indicate binary trouble')")
    record(site, "numpy", "1.24.2")
    (finding,) = list_cameras(CameraSettings(source), tmp_path)
    assert finding.level == level and "install numpy==1.24.2" in finding.text


def test_a_picamera2_that_the_environment_hides_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "find_spec", lambda _: None)
    assert not libraries.picamera_problem(tmp_path)
    (tmp_path / libraries.SYSTEM_PACKAGES / "picamera2").mkdir(parents=True)
    assert "--system-site-packages" in libraries.picamera_problem(tmp_path)


def test_ribbon_cameras_keep_picamera2s_numbers(site, tmp_path):
    info = [{"Id": "/base/usb@0", "Model": "C920"}, {"Id": "/base/i2c@1/imx708@1a", "Model": "imx708"}]
    plant(site, "picamera2", f"class Picamera2: global_camera_info = lambda: {info}")
    assert [finding.text for finding in list_cameras(CameraSettings(), tmp_path)] == ["picamera:1  imx708"]
