"""The Pololu Tic's addressed serial frames, and its replies, which have no framing."""

TARGET_POSITION, TARGET_VELOCITY, SET_POSITION = 0xE0, 0xE3, 0xEC
STARTING_SPEED, MAX_SPEED, MAX_DECEL, MAX_ACCEL = 0xE5, 0xE6, 0xE9, 0xEA
EXIT_SAFE_START, ENTER_SAFE_START, HALT, KEEP_ALIVE, GO_HOME = 0x83, 0x8F, 0x89, 0x8C, 0x97
GET_VARIABLE, GET_SETTING = 0xA1, 0xA8

REPLY_CRC, REPLY_7_BIT = 0b010, 0b100  # in the setting that holds the serial options


def crc7(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc ^ 0x91 if crc & 1 else crc) >> 1
    return crc


def word(value: int) -> bytes:
    """32 bits as 7-bit bytes: the four top bits first."""
    data = value.to_bytes(4, "little", signed=True)
    return bytes(
        [sum(byte >> 7 << place for place, byte in enumerate(data)), *(byte & 0x7F for byte in data)]
    )


def frame(device: int, command: int, data: bytes, with_crc: bool) -> bytes:
    message = bytes([0xAA, device, command & 0x7F]) + data
    return message + bytes([crc7(message)]) if with_crc else message


def reply_bytes(length: int, options: int) -> int:
    return length + bool(options & REPLY_7_BIT) + bool(options & REPLY_CRC)


def payload(reply: bytes, options: int) -> bytes | None:
    """None if the CRC is wrong."""
    if options & REPLY_CRC:
        if crc7(reply[:-1]) != reply[-1]:
            return None
        reply = reply[:-1]
    if options & REPLY_7_BIT:
        return bytes(byte | (reply[-1] >> place & 1) << 7 for place, byte in enumerate(reply[:-1]))
    return reply
