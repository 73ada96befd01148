"""Who may use the console: its own page and programs, never another site's page, and on a network only
with the token."""

import hmac
import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web

from pantrack.actors.console.settings import ConsoleSettings
from pantrack.drivers.files import replacing, state_folder
from pantrack.errors import UserError

_TOKEN = re.compile(r"[\w-]{16,200}", re.ASCII)

# On every response. Together they keep other sites from framing, embedding or scripting it.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the page's address holds the token
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    token: str | None  # None while only this machine can connect
    names: frozenset[str]

    @classmethod
    def of(cls, settings: ConsoleSettings) -> "Access":
        if settings.address()[0].is_loopback and not settings.host_names:
            return cls(None, frozenset({"localhost"}))
        machine = socket.gethostname()
        names = ("localhost", machine, f"{machine}.local", *settings.host_names)
        return cls(_kept_token(settings), frozenset(name.strip().lower() for name in names))

    def objection(self, request: web.Request) -> str | None:
        """Why this request may come from another site's page, if it may."""
        host = request.headers.get("Host", "").lower()
        if not self._is_ours(host):
            return "the console does not answer to this name: use its address, or add the name to host_names"
        origin = request.headers.get("Origin")
        foreign = origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}")
        # Pictures and frames carry no Origin. Following a link from elsewhere is the user's own act.
        embedded = (
            request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
            and request.headers.get("Sec-Fetch-Dest") != "document"
        )
        return "other sites may not use the console: open it directly" if foreign or embedded else None

    def admits(self, request: web.Request) -> bool:
        """There is no cookie, so a browser never offers the token on another page's behalf."""
        offered = request.query.get("token") or request.headers.get("Authorization", "").removeprefix(
            "Bearer"
        )
        return self.token is None or hmac.compare_digest(ascii(offered.strip()), ascii(self.token))

    def _is_ours(self, host: str) -> bool:
        """A stranger's name can be made to resolve to this machine (DNS rebinding); an address cannot."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.names or ipaddress.ip_address(name).is_loopback or self.token is not None
        except ValueError:
            return False


def _kept_token(settings: ConsoleSettings) -> str:
    """Not in the config, which gets shared and recorded."""
    path = Path(settings.token_file or state_folder() / "console-token").expanduser()
    try:
        if not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.touch(0o600)
                draft.write_text(secrets.token_urlsafe(18) + "\n")
        token = path.read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise UserError(
            f"cannot keep the token in {path}: {error.strerror}; set console.token_file"
        ) from error
    if not _TOKEN.fullmatch(token):
        raise UserError(f"{path} holds no token of 16 or more letters and digits: delete it to get a new one")
    return token
