"""CURVE keys for a bus that spans hosts: one pair for each, and only known keys get in."""

import os
from dataclasses import dataclass
from pathlib import Path

import zmq.auth

from pantrack.actors.runtime.settings import BusSettings
from pantrack.drivers.files import config_folder
from pantrack.errors import UserError

HOSTS = ("main", "detector")


@dataclass(frozen=True)
class Keys:
    public: dict[str, bytes]  # by host
    secret: dict[str, bytes]  # those that this computer was given

    def callback(self, domain: str, key: bytes) -> bool:
        """What pyzmq's authenticator asks about each client."""
        return key in self.public.values()


def keys_folder(settings: BusSettings) -> Path:
    return Path(settings.keys_dir).expanduser() if settings.keys_dir else config_folder() / "keys"


def make_keys(folder: Path) -> None:
    if any(folder.glob("*.key*")):
        raise UserError(f"{folder} already holds keys: delete them first, on both computers")
    umask = os.umask(0o077)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for host in HOSTS:
            zmq.auth.create_certificates(folder, host)
    except OSError as error:
        raise UserError(f"cannot write keys in {folder}: {error.strerror}; choose another folder") from error
    finally:
        os.umask(umask)


def load_keys(folder: Path, own_host: str | None) -> Keys:
    """Both public keys, and the secret of `own_host`; a mere client may have either secret."""
    owned = [own_host] if own_host else [h for h in HOSTS if os.path.exists(folder / f"{h}.key_secret")]
    return Keys(
        {host: _read(folder / f"{host}.key", 0) for host in HOSTS},
        {host: _read(folder / f"{host}.key_secret", 1) for host in owned or HOSTS},
    )


def _read(path: Path, index: int) -> bytes:
    try:
        key = zmq.auth.load_certificate(path)[index] or b""
        zmq.curve_public(key)  # refuses one that is damaged
    except (OSError, ValueError, zmq.ZMQError) as error:
        raise UserError(
            f"cannot read the key {path}, which a bus across hosts needs:"
            " run `pantrack keys` on one computer and copy them as it says"
        ) from error
    return key
