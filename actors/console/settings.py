"""The `[console]` section of the config."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from pantrack.errors import UserError, require_range

DEFAULT_PORT = 8421


@dataclass(frozen=True)
class ConsoleSettings:
    enabled: bool = True
    listen: str = "127.0.0.1"  # ADDRESS or ADDRESS:PORT; any but a loopback address needs the token
    host_names: tuple[str, ...] = ()  # other names it is reached by, such as a proxy's; these need the token
    token_file: str = ""  # by default pantrack/console-token in the user's state folder
    jpeg_quality: int = 80

    def __post_init__(self) -> None:
        require_range("jpeg_quality", self.jpeg_quality, 10, 100)
        self.address()

    def address(self) -> tuple[ipaddress.IPv4Address | ipaddress.IPv6Address, int | None]:
        """Where to listen. With no port, the console takes the first free one from DEFAULT_PORT."""
        try:
            parts = urlsplit(f"//{self.listen.strip()}")
            host = "127.0.0.1" if parts.hostname == "localhost" else parts.hostname
            return ipaddress.ip_address(host or ""), parts.port
        except ValueError:
            raise UserError(
                f"cannot listen on {self.listen!r}: give an IP address and perhaps a port, such as "
                f"0.0.0.0 for the whole network or 127.0.0.1:{DEFAULT_PORT} for this machine"
            ) from None
