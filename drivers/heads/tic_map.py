"""Where a Tic keeps its variables and settings, and what they must be."""

# Offsets of its variables, then of its settings.
FLAGS, STARTING_SPEED, POSITION, VELOCITY = 0x01, 0x12, 0x22, 0x26
OPTIONS, TIMEOUT, FORWARD_SWITCHES, REVERSE_SWITCHES = 0x0B, 0x09, 0x5F, 0x60
UNCERTAIN, HOMING = 0b10, 0b1_0000
KILL_SWITCH = 0b1000
# A reset clears the starting speed, so one too small to matter marks a count that came from homing.
HOMED_MARK = 1

REQUIRED = (  # offset, mask, value
    (0x01, 0xFF, 0, 'set its control mode to "Serial / I²C / USB"'),
    (0x03, 0x01, 0, 'clear "Disable safe start"'),
    (0x53, 0xFF, 2, 'set its soft error response to "Decelerate to hold"'),
)
ERRORS = {
    0b0001: "is de-energized: run `ticcmd --energize`, or switch it off and on",
    0b0010: "has a motor driver error: let it cool, and check the motor's wires",
    0b0100: "has too low a voltage: check the motor supply",
    KILL_SWITCH: "has its kill switch pressed: release it",
}
