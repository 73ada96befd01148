"""The PTU actor: it alone decides whether the head may move, and where to."""

import math
from dataclasses import dataclass, replace

from pantrack.actors.base import Actor
from pantrack.actors.events import (
    Checkpoint,
    Event,
    PortData,
    PortLost,
    PortOpened,
    PortWrite,
    Save,
    Shutdown,
    Tick,
)
from pantrack.actors.messages import Command, HeadStatus, Notice, Pose, Status, Written
from pantrack.actors.ptu.mount import Mount
from pantrack.actors.requests import JOG_HOLD_S, Jog, Resume, SetLimits, Stop, Zero, Zoom
from pantrack.algorithms.axes import Pair
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control.fence import UNLIMITED, Fence, Region
from pantrack.algorithms.control.servo import Path, Servo
from pantrack.algorithms.control.trace import Trace
from pantrack.drivers.heads import HEADS
from pantrack.drivers.heads.base import Homed, Trouble, ZeroLost
from pantrack.drivers.heads.settings import MAX_ANGLE_DEG, PtuSettings, require_span
from pantrack.errors import UserError, require_range

COMMAND_LIFE_S = 0.27  # leaves time for the stop to cross the line within 0.3 s
MAX_LEAD_S = 0.3  # a command dated further ahead comes from another clock
MAX_AGE_S = 5.0
MAX_FIGURE = 1e6  # no real angle, speed or acceleration comes near it
STATUS_PERIOD_S = 0.25


@dataclass
class PtuState:
    referenced: bool
    zero_deg: Pair  # in the head's own angles
    homed_zero_deg: Pair  # what the zero goes back to after homing
    pan_limits_deg: Pair | None
    tilt_limits_deg: Pair | None
    stopped: bool = False
    has_connected: bool = False
    tried_homing: bool = False  # unasked, since the zero was lost
    counts_from_home: bool = True  # the head's own angles are the same as after homing


class Ptu(Actor):
    name = "ptu"
    inputs = (Command, Status, Stop, Resume, Jog, Zoom, Zero, SetLimits, PortOpened, PortData, PortLost)
    state: PtuState

    def __init__(self, settings: PtuSettings, calibration: Calibration) -> None:
        if not settings.head:
            raise UserError("no head is chosen: give --ptu, such as flir:/dev/ttyUSB0 or loopback")
        self._settings = settings
        self._calibration = calibration
        self._head = HEADS.load(settings.head)(settings)
        self.state = PtuState(
            self._head.knows_zero,
            settings.zero_deg,
            settings.zero_deg,
            settings.pan_limits_deg,
            settings.tilt_limits_deg,
            counts_from_home=self._head.knows_zero,
        )
        self._mount = self._current_mount()
        self._out: list[Event] = []
        self._port_open = False
        self._trouble = ""
        self._give_up_s = math.inf  # on the first connection
        self._servo: Servo | None = None
        self._trace: Trace | None = None
        self._expires_s = math.inf
        self._jogging = False
        self._dead_until_s = -math.inf  # commands dated before this are not obeyed
        self._unanswered: tuple[int, float, int] | None = None  # frame, capture time, orders sent before it
        self._status: HeadStatus | None = None
        self._status_key: object = None
        self._status_s = -math.inf

    def handle(self, event: Event, now_s: float) -> list[Event]:
        if now_s >= self._expires_s:
            self._halt(now_s)
        match event:
            case PortData(data) if self._port_open:
                self._head.receive(data, now_s)
            case Tick() if now_s >= self._give_up_s and not self.state.has_connected:
                cause = self._trouble or "the head does not answer: check its power and cable"
                raise UserError(f"{self._settings.device}: {cause}")
            case Command():
                self._obey(event, now_s)
            case Status() if event.calibration != self._calibration:
                self._calibration = event.calibration
                self._configure()
            case PortOpened():
                self._head.close()
                self._port_open, self._give_up_s = True, now_s + self._head.connect_s
                self._head.open(now_s)
            case PortLost(reason):
                self._head.close()
                self._port_open, self._give_up_s = False, now_s
                self._report(reason)
            case Stop() | Resume() | Jog() | Zoom() | Zero() | SetLimits():
                self._serve(event, now_s)
            case Shutdown():
                self._port_open, was_open = False, self._port_open
                if was_open:
                    self._head.halt(now_s)
        self._sync(now_s)  # before the step, so that a new servo never plans without its fence
        if self._port_open:
            self._head.step(now_s)
            self._sync(now_s)
        self._publish(now_s)
        out, self._out = self._out, []
        return out

    # Commands and requests

    def _obey(self, command: Command, now_s: float) -> None:
        servo = self._servo
        if not servo or self.state.stopped or self._jogging or self._head.homing:
            return
        in_date = max(self._dead_until_s, now_s - MAX_AGE_S) <= command.time_s <= now_s + MAX_LEAD_S
        if not (in_date and command.expires_s > now_s and _is_sane(command)):
            return
        if command.zoom is not None:
            servo.zoom = min(max(command.zoom, 1.0), servo.abilities.max_zoom)
        if not self.state.referenced:
            if command.find_reference and servo.abilities.can_home:
                self._head.home(now_s)
            return
        mount = self._mount
        servo.follow(
            Path(
                command.time_s,
                mount.to_head(command.angle_deg) if command.angle_deg else None,
                mount.rate(command.velocity_dps),
                mount.rate(command.accel_dps2),
                math.inf if command.max_speed_dps is None else command.max_speed_dps,
            )
        )
        self._expires_s = min(command.expires_s, now_s + COMMAND_LIFE_S)
        if command.frame_id is not None and command.capture_s is not None:
            self._unanswered = command.frame_id, command.capture_s, servo.model.orders

    def _serve(self, request: Event, now_s: float) -> None:
        state = self.state
        match request:
            case Stop():
                state.stopped = True
                self._halt(now_s)
            case Resume():
                if state.stopped:
                    state.stopped, self._dead_until_s = False, now_s
            case Jog(velocity_dps):
                if state.stopped:
                    raise UserError("the head is stopped: send resume first")
                for speed_dps in velocity_dps:
                    require_range("the jog speed", speed_dps, -MAX_ANGLE_DEG, MAX_ANGLE_DEG)
                self._ready().follow(Path(now_s, None, self._mount.rate(velocity_dps)))
                self._jogging, self._expires_s = True, now_s + JOG_HOLD_S
                return
            case Zoom(zoom):
                servo = self._ready()
                if servo.abilities.max_zoom == 1:
                    raise UserError("this head has no zoom: set the lens by hand, then calibrate")
                require_range("zoom", zoom, 1, servo.abilities.max_zoom)
                servo.zoom = zoom
                return
            case Zero():
                self._set_zero(now_s)
            case SetLimits(pan_deg, tilt_deg):
                require_span("the pan limit", pan_deg)
                require_span("the tilt limit", tilt_deg)
                state.pan_limits_deg, state.tilt_limits_deg = pan_deg, tilt_deg
                self._halt(now_s)  # the goal in force may lie outside the new limits
                self._out.append(Save("ptu", {"pan_limits_deg": pan_deg, "tilt_limits_deg": tilt_deg}))
        self._keep()

    def _set_zero(self, now_s: float) -> None:
        pan, tilt, _ = self._ready().model.motors
        if max(pan.rests_s, tilt.rests_s) > now_s:
            raise UserError("the head is moving: let it come to rest, then set zero")
        state = self.state
        state.zero_deg, state.referenced = (pan.load_at(now_s)[0], tilt.load_at(now_s)[0]), True
        state.tried_homing = False
        if state.counts_from_home:  # otherwise these angles mean nothing at the next start
            state.homed_zero_deg = state.zero_deg
            self._out.append(Save("ptu", {"zero_deg": state.zero_deg}))
        self._halt(now_s)
        self._dead_until_s = now_s

    def _ready(self) -> Servo:
        if self._head.homing:
            raise UserError("the head is homing: wait until it has finished")
        if not self._servo:
            raise UserError(self._trouble or "the head is not connected yet: try again in a moment")
        return self._servo

    def _halt(self, now_s: float) -> None:
        self._expires_s, self._jogging, self._unanswered = math.inf, False, None
        if self._servo:
            self._servo.follow(None)
        if self._port_open:
            self._head.halt(now_s)

    # The driver

    def _sync(self, now_s: float) -> None:
        """Pass on what the driver has sent and said, and notice when it connects or disconnects."""
        head, state = self._head, self.state
        outputs, head.outbox = head.outbox, []
        for output in outputs:
            match output:
                case bytes():
                    self._out.append(PortWrite(output))
                case Trouble(text):
                    self._report(text)
                case ZeroLost(cause):
                    if state.referenced:
                        self._out.append(
                            Notice(self.name, "error", f"{cause}, so its zero is lost: {_REZERO}")
                        )
                        self._trouble = self._trouble or cause  # said already
                        self._halt(now_s)
                    state.referenced = state.counts_from_home = False
                    self._keep()
                case Homed():
                    state.referenced = state.counts_from_home = True
                    state.zero_deg, state.tried_homing = state.homed_zero_deg, False
                    self._keep()
        if head.servo is not self._servo:
            self._servo = head.servo
            self._expires_s, self._jogging, self._unanswered = math.inf, False, None
            self._trace = Trace(head.servo.model.motors, now_s) if head.servo else None
            if head.servo:
                if self._trouble and state.has_connected and state.referenced:
                    self._out.append(Notice(self.name, "info", "the head is connected again"))
                self._trouble, state.has_connected = "", True
                self._keep()
        wants_homing = self._settings.auto_home and not (
            state.referenced or state.tried_homing or state.stopped
        )
        if (
            wants_homing
            and head.servo
            and head.servo.abilities.can_home
            and not head.servo.path
            and not head.homing
        ):
            state.tried_homing = True
            self._keep()
            head.home(now_s)
        if head.outbox:
            self._sync(now_s)

    def _report(self, trouble: str) -> None:
        if not self._trouble and self.state.has_connected:
            self._out.append(Notice(self.name, "error", trouble))
        self._trouble = trouble

    def _keep(self) -> None:
        """The state has changed."""
        self._configure()
        self._out.append(Checkpoint())

    def _configure(self) -> None:
        self._mount = mount = self._current_mount()
        self._status_key = None
        if not self._servo:
            return
        calibration = self._calibration
        self._servo.calibrate(
            calibration.backlash_deg, (calibration.pan_speeds_dps, calibration.tilt_speeds_dps)
        )
        zones = tuple(mount.region_to_head((zone.pan_deg, zone.tilt_deg)) for zone in self._settings.keep_out)
        fence = Fence(mount.region_to_head(self._limits_deg()), zones)
        self._servo.fence = fence if self.state.referenced else Fence()

    def _current_mount(self) -> Mount:
        signs = (-1.0 if self._settings.invert_pan else 1.0, -1.0 if self._settings.invert_tilt else 1.0)
        return Mount(signs, self.state.zero_deg)

    def _limits_deg(self) -> Region:
        return self.state.pan_limits_deg or UNLIMITED, self.state.tilt_limits_deg or UNLIMITED

    # Messages out

    def _publish(self, now_s: float) -> None:
        head, state, out = self._head, self.state, self._out
        if self._unanswered and self._servo and self._servo.model.orders > self._unanswered[2]:
            out.append(Written(self._unanswered[0], self._unanswered[1], now_s))
            self._unanswered = None
        key = (self._servo, self._jogging, head.homing, self._trouble)
        if key != self._status_key:
            self._status_key, self._status, self._status_s = key, self._head_status(), -math.inf
            lost = "" if state.referenced or head.homing else f"the head does not know its zero: {_REZERO}"
            self.fault = self._trouble or lost
        if now_s >= self._status_s and self._status:
            out.append(self._status)
            self._status_s = now_s + STATUS_PERIOD_S
        wake_s = min(head.wake_s, self._expires_s, self._status_s)
        if self._trace:
            mount = self._mount
            for time_s, angle_deg, velocity_dps, zoom in self._trace.take(now_s):
                out.append(Pose(time_s, mount.to_user(angle_deg), mount.rate(velocity_dps), zoom))
            wake_s = min(wake_s, self._trace.due_s)
        if not state.has_connected:
            wake_s = min(wake_s, self._give_up_s)
        self.wake_s = max(wake_s, now_s + 1e-4)

    def _head_status(self) -> HeadStatus:
        abilities = self._servo.abilities if self._servo else None
        travel: Region = ((-MAX_ANGLE_DEG, MAX_ANGLE_DEG),) * 2
        if abilities:
            pan, tilt = abilities.axes
            travel = self._mount.region_to_user((pan.travel_deg, tilt.travel_deg))
            axes = replace(pan, travel_deg=travel[0]), replace(tilt, travel_deg=travel[1])
            abilities = replace(abilities, axes=axes)
        pan_deg, tilt_deg = (
            (max(own[0], user[0]), min(own[1], user[1]))
            for own, user in zip(travel, self._limits_deg(), strict=True)
        )
        state = self.state
        return HeadStatus(
            abilities, state.referenced, state.stopped, self._jogging, self._head.homing, pan_deg, tilt_deg
        )


_REZERO = "send home, or jog it to its zero and send zero"


def _is_sane(command: Command) -> bool:
    figures = (*(command.angle_deg or ()), *command.velocity_dps, *command.accel_dps2, command.zoom or 1.0)
    return all(abs(figure) < MAX_FIGURE for figure in figures) and (command.max_speed_dps or 0.0) >= 0
