"""The PTU actor: it alone decides whether the head may move, and where to."""

import math
from dataclasses import dataclass, replace

from pantrack.actors.base import Actor
from pantrack.actors.events import Checkpoint, Event, PortData, PortLost, PortOpened, Save
from pantrack.actors.messages import Command, HeadStatus, Notice, Pose, Status, Written
from pantrack.actors.ptu.connection import Connection
from pantrack.actors.ptu.mount import Mount
from pantrack.actors.requests import JOG_HOLD_S, Jog, Request, Resume, SetLimits, Stop, Zero, Zoom
from pantrack.algorithms.axes import AXIS_NAMES, Pair
from pantrack.algorithms.calibration.settings import Calibration
from pantrack.algorithms.control.fence import Fence
from pantrack.algorithms.control.servo import Path, Servo
from pantrack.algorithms.control.trace import Trace
from pantrack.drivers.heads.base import Homed, Latched, ZeroLost
from pantrack.drivers.heads.settings import PtuSettings
from pantrack.errors import UserError, require_range

COMMAND_LIFE_S = 0.27  # leaves time for the stop to cross the line within 0.3 s
MAX_LEAD_S = 0.3  # a command dated further ahead comes from another clock
MAX_AGE_S = 5.0
MAX_FIGURE = 1e6  # no real angle, speed or acceleration comes near it
STATUS_PERIOD_S = 0.25
NO_ZERO = "the head does not know its zero: send home, or jog it to its zero and send zero"
_AT_A_LIMIT = "the head is at a limit or a keep-out zone"
_AT_A_GUESSED_END = "until it is homed, the head counts its travel from where it was switched on"


@dataclass
class PtuState:
    """Limits and the lasting zero are not here: they are saved in the config, which the user may edit."""

    referenced: bool
    stopped: bool = False
    tried_homing: bool = False  # unasked, since the zero was lost
    passing_zero_deg: Pair | None = None  # set by hand on a lost count, so good only while that count lasts


class Ptu(Actor):
    name = "ptu"
    inputs = (Command, Status, Stop, Resume, Jog, Zoom, Zero, SetLimits, PortOpened, PortData, PortLost)
    state: PtuState

    def __init__(self, settings: PtuSettings, calibration: Calibration) -> None:
        if not settings.head:
            raise UserError("no head is chosen: give --ptu, such as flir:/dev/ttyUSB0 or loopback")
        self._settings = settings
        self._calibration = calibration
        self._connection = Connection(settings)
        self._head = self._connection.head
        self.state = PtuState(self._head.knows_zero, settings.start_stopped)
        self._mount = Mount(settings)
        self._out: list[Event] = []
        self._servo: Servo | None = None
        self._trace: Trace | None = None
        self._expires_s = math.inf
        self._jogging = self._paused = False
        self._blocked: list[str] = []  # the axes that the jog cannot move
        self._dead_until_s = -math.inf  # commands dated before this are not obeyed
        self._unanswered: tuple[int, float, int] | None = None  # frame, capture time, orders sent before it
        self._told_no_zero = False
        self._status_key: object = None
        self._status_due_s = -math.inf

    def handle(self, event: Event, now_s: float) -> list[Event]:
        if now_s >= self._expires_s:
            self._halt(now_s)
        if isinstance(event, Command):
            self._obey(event, now_s)
        elif isinstance(event, Request):
            self._serve(event, now_s)
        elif isinstance(event, Status):
            self._note_status(event, now_s)
        else:
            self._connection.take(event, now_s)
        self._hear_driver(now_s)  # before it steps, so that it never plans with a lost zero
        self._home_unasked(now_s)
        self._connection.step(now_s)
        self._hear_driver(now_s)
        self._publish(now_s)
        out, self._out = self._out, []
        return out

    # Commands and requests

    def _note_status(self, status: Status, now_s: float) -> None:
        was_paused, self._paused = self._paused, status.mode == "paused"
        if self._paused and not was_paused and self._head.homing:
            self._halt(now_s)
        if status.calibration != self._calibration:
            self._calibration = status.calibration
            self._configure()

    def _obey(self, command: Command, now_s: float) -> None:
        servo, mount = self._servo, self._mount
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
        angle_deg = mount.to_head(command.angle_deg) if command.angle_deg else None
        motion = mount.rate(command.velocity_dps), mount.rate(command.accel_dps2)
        top_dps = math.inf if command.max_speed_dps is None else command.max_speed_dps
        servo.follow(Path(command.time_s, angle_deg, *motion, top_dps))
        self._expires_s = min(command.expires_s, now_s + COMMAND_LIFE_S)
        if command.frame_id is not None and command.capture_s is not None:
            self._unanswered = command.frame_id, command.capture_s, servo.model.orders

    def _serve(self, request: Request, now_s: float) -> None:
        match request:
            case Stop():
                self.state.stopped = True
                self._halt(now_s)
                self._keep()
            case Resume() if self.state.stopped:
                self.state.stopped, self._dead_until_s = False, now_s
                self._keep()
            case Jog(velocity_dps):
                if self.state.stopped:
                    raise UserError("the head is stopped: send resume first")
                for speed_dps in velocity_dps:
                    require_range("the jog speed", speed_dps, -MAX_FIGURE, MAX_FIGURE)
                self._jog(self._mount.rate(velocity_dps), now_s)
            case Zoom(zoom):
                servo = self._ready()
                if servo.abilities.max_zoom == 1:
                    raise UserError("this head has no zoom: set the lens by hand, then calibrate")
                require_range("zoom", zoom, 1, servo.abilities.max_zoom)
                servo.zoom = zoom
            case Zero():
                self._set_zero(now_s)
            case SetLimits(pan_deg, tilt_deg):
                self._settings = replace(self._settings, pan_limits_deg=pan_deg, tilt_limits_deg=tilt_deg)
                self._out.append(Save("ptu", {"pan_limits_deg": pan_deg, "tilt_limits_deg": tilt_deg}))
                self._halt(now_s)  # the goal in force may lie outside the new limits
                self._configure()

    def _jog(self, velocity_dps: Pair, now_s: float) -> None:
        servo, told = self._ready(), self._blocked if self._jogging else []
        servo.follow(Path(now_s, None, velocity_dps))
        self._jogging, self._expires_s, self._unanswered = True, now_s + JOG_HOLD_S, None
        axes = enumerate(zip(AXIS_NAMES, velocity_dps, strict=True))
        self._blocked = [name for axis, (name, dps) in axes if servo.is_blocked(axis, dps, now_s)]
        if names := " and ".join(name for name in self._blocked if name not in told):
            why = _AT_A_LIMIT if self.state.referenced else _AT_A_GUESSED_END
            self._out.append(Notice(self.name, "warning", f"{names} can go no further that way: {why}"))

    def _set_zero(self, now_s: float) -> None:
        pan, tilt, _ = self._ready().model.motors
        if max(pan.rests_s, tilt.rests_s) > now_s:
            raise UserError("the head is moving: let it come to rest, then set zero")
        state, zero_deg = self.state, (pan.load_at(now_s)[0], tilt.load_at(now_s)[0])
        if state.referenced and state.passing_zero_deg is None:
            self._settings = replace(self._settings, zero_deg=zero_deg)
            self._out.append(Save("ptu", {"zero_deg": zero_deg}))
        else:
            state.referenced, state.tried_homing, state.passing_zero_deg = True, False, zero_deg
        self._halt(now_s)
        self._dead_until_s = now_s
        self._keep()

    def _ready(self) -> Servo:
        if self._head.homing:
            raise UserError("the head is homing: wait until it has finished")
        if not self._servo:
            raise UserError(
                self._connection.trouble or "the head is not connected yet: try again in a moment"
            )
        return self._servo

    def _halt(self, now_s: float) -> None:
        self._forget_path()
        self._connection.halt(now_s)

    def _forget_path(self) -> None:
        self._expires_s, self._jogging, self._unanswered = math.inf, False, None
        if self._servo:
            self._servo.follow(None)

    # The driver

    def _hear_driver(self, now_s: float) -> None:
        state = self.state
        if self._head.servo is not self._servo:
            self._forget_path()
            self._servo = self._head.servo
            self._trace = Trace(self._servo.model.motors, now_s) if self._servo else None
            self._configure()
        while outputs := self._connection.outputs(now_s):
            for output in outputs:
                if isinstance(output, Event):
                    self._out.append(output)
                elif isinstance(output, Homed):
                    state.referenced, state.tried_homing, state.passing_zero_deg = True, False, None
                    self._keep()
                elif isinstance(output, Latched) and not state.stopped:
                    state.stopped = True
                    self._out.append(Notice(self.name, "warning", f"{output.cause}; then send resume"))
                    self._keep()
                elif isinstance(output, ZeroLost) and state.referenced:
                    state.referenced, self._told_no_zero = False, True
                    self._out.append(Notice(self.name, "warning", f"{output.cause}, so {NO_ZERO}"))
                    if self._servo:
                        self._halt(now_s)
                    self._keep()

    def _home_unasked(self, now_s: float) -> None:
        state, servo = self.state, self._servo
        if state.referenced or not servo or self._head.homing:
            return
        if self._settings.auto_home and servo.abilities.can_home and not state.tried_homing:
            if not (state.stopped or self._paused or self._jogging):
                state.tried_homing = True
                self._keep()
                self._head.home(now_s)
        elif not self._told_no_zero:
            self._told_no_zero = True
            self._out.append(Notice(self.name, "warning", NO_ZERO))

    def _keep(self) -> None:
        self._configure()
        self._out.append(Checkpoint())

    def _configure(self) -> None:
        self._mount = Mount(self._settings, self.state.passing_zero_deg)
        self._status_key = None
        if self._servo:
            measured = self._calibration
            self._servo.calibrate(measured.backlash_deg, (measured.pan_speeds_dps, measured.tilt_speeds_dps))
            self._servo.fence = self._mount.fence() if self.state.referenced else Fence()

    # Messages out

    def _publish(self, now_s: float) -> None:
        servo, state, mount, out = self._servo, self.state, self._mount, self._out
        if self._unanswered and servo and servo.model.orders > self._unanswered[2]:
            out.append(Written(self._unanswered[0], self._unanswered[1], now_s))
            self._unanswered = None
        homing, trouble = self._head.homing, self._connection.trouble
        key = self._jogging, homing, trouble
        if key != self._status_key or now_s >= self._status_due_s:
            self._status_key, self._status_due_s = key, now_s + STATUS_PERIOD_S
            self.fault = trouble or ("" if state.referenced or homing else NO_ZERO)
            abilities = mount.abilities(servo.abilities) if servo else None
            limits_deg = mount.limits_deg(abilities)
            out.append(
                HeadStatus(abilities, state.referenced, state.stopped, self._jogging, homing, *limits_deg)
            )
        wake_s = min(self._connection.wake_s, self._expires_s, self._status_due_s)
        if self._trace:
            for time_s, angle_deg, velocity_dps, zoom in self._trace.take(now_s):
                out.append(Pose(time_s, mount.to_user(angle_deg), mount.rate(velocity_dps), zoom))
            wake_s = min(wake_s, self._trace.due_s)
        self.wake_s = max(wake_s, now_s + 1e-4)


def _is_sane(command: Command) -> bool:
    figures = (*(command.angle_deg or ()), *command.velocity_dps, *command.accel_dps2, command.zoom or 1.0)
    return all(abs(figure) < MAX_FIGURE for figure in figures) and (command.max_speed_dps or 0.0) >= 0
