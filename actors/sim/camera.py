"""The simulated camera: pictures of the world from where the simulated head really points."""

from pantrack.actors.events import Event
from pantrack.actors.messages import Frame
from pantrack.actors.sim.shutter import Exposure, Shutter
from pantrack.drivers.sim.settings import SimSettings
from pantrack.drivers.sim.world.renderer import Renderer


class SimCamera(Shutter):
    def __init__(self, settings: SimSettings) -> None:
        super().__init__(settings)
        self._renderer = Renderer(self.view)

    def develop(self, exposure: Exposure) -> list[Event]:
        image = self._renderer.render(
            exposure.world_s, exposure.angle_deg, exposure.velocity_dps, exposure.zoom
        )
        return [Frame(exposure.frame_id, exposure.capture_s, image)]
