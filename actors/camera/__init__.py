"""The camera actor, and the device that reads a real camera for it."""

from pantrack.actors.camera.actor import Camera
from pantrack.actors.camera.device import make_device

__all__ = ["Camera", "make_device"]
