"""The `[record]` section of the config."""

from dataclasses import dataclass

from pantrack.errors import require_range


@dataclass(frozen=True)
class RecordSettings:
    file: str = ""  # record every message and frame to this MCAP file
    recent_s: float = 30.0  # keep this much in memory, to be saved when wanted; 0 keeps none
    recent_frames: bool = False  # with its frames, as JPEG
    recent_mb: float = 32.0  # and never more than this
    save_on_loss: bool = True  # save it when the subject is lost
    clips: bool = False  # save one video for each visit
    folder: str = ""  # for both; by default ~/.local/state/pantrack/recordings
    folder_mb: float = 500.0  # beyond this, the oldest of them are deleted

    def __post_init__(self) -> None:
        require_range("recent_s", self.recent_s, 0, 600)
        require_range("recent_mb", self.recent_mb, 1, 4000)
        require_range("folder_mb", self.folder_mb, 1, 1e7)

    @property
    def needs_recorder(self) -> bool:
        return bool(self.file or self.recent_s or self.clips)
