"""The config of a benchmark's live system: the defaults, kept apart from any system that is running."""

from pathlib import Path

from pantrack.config import Config
from pantrack.config.loading import with_values
from pantrack.drivers.sim.settings import SimSettings


def bench_config(sim: SimSettings, folder: Path) -> Config:
    """All that the system writes goes into `folder`."""
    return with_values(
        Config(sim=sim),
        {
            "camera.source": "sim",
            "ptu.device": "loopback",
            "calibration.fov_deg": sim.fov_deg,
            "calibration.delay_s": sim.delay_s,
            "bus.directory": str(folder / "bus"),
            "record.folder": str(folder / "recordings"),
            "console.listen": "127.0.0.1:0",
            "console.token_file": str(folder / "token"),
        },
    )
