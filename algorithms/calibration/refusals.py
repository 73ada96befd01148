"""Why a calibration may end before its fit: the cause, then the fix."""

NO_PICTURES = "no pictures are arriving: check the camera and its cable"
RESIZED = "the picture changed size: calibrate again"
BLANK = (
    "the picture has too little detail to measure: "
    "point the camera at a still scene with texture, and check the focus, light and lens cap"
)
SHAKY = (
    "the picture does not hold still while the head does: "
    "steady the mount, and point the camera at a still scene with texture"
)
STILL_HEAD = "the head did not move: check its power, and that no obstacle or keep-out zone is in the way"
STILL_PICTURE = (
    "the picture stayed still while the head reported turning: "
    "check that the motors have power, that the camera is on this head, and that its video is not frozen"
)
