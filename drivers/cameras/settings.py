"""The `[camera]` section of the config."""

from dataclasses import dataclass, field

from pantrack.errors import require_range


@dataclass(frozen=True)
class CameraSettings:
    # sim, an index, /dev/video0, a file or folder, rtsp://…, http://…, picamera[:N] or jetson[:N]
    source: str = field(default="", repr=False)  # it may hold a password
    size_px: tuple[int, int] | None = None  # asked of USB and ribbon cameras: 640×480, or 640×360 on a Jetson
    fps: float | None = None  # asked of those (30), or the pace of a file (its own)
    timeout_s: float = 1.5  # this long without a picture, and the camera is opened again
    pipeline: str = ""  # for `jetson`: GStreamer elements to use in place of the ribbon camera's

    def __post_init__(self) -> None:
        source = self.source.strip()
        object.__setattr__(self, "source", "sim" if source.lower() == "sim" else source)
        for side_px in self.size_px or ():
            require_range("size_px", side_px, 32, 4096)
        if self.fps is not None:
            require_range("fps", self.fps, 1, 240)
        require_range("timeout_s", self.timeout_s, 0.5, 60)
