"""Control laws, and the models of head and subject that they plan with."""

from typing import TYPE_CHECKING

from pantrack.registry import Registry

if TYPE_CHECKING:
    from pantrack.algorithms.control.law import Law

LAWS: "Registry[type[Law]]" = Registry(
    "controller",
    {
        "predictive": "pantrack.algorithms.control.predictive:Tight",
        "pol-cfc": "pantrack.algorithms.control.car_following:PolCfc",
        "cfc": "pantrack.algorithms.control.car_following:Cfc",
        "pid": "pantrack.algorithms.control.pid:Pid",
    },
)

# The ways in which `predictive` can frame its subject.
SHOTS: "Registry[type[Law]]" = Registry(
    "shot",
    {
        "tight": "pantrack.algorithms.control.predictive:Tight",
        "smooth": "pantrack.algorithms.control.predictive:Smooth",
        "stage": "pantrack.algorithms.control.predictive:Stage",
    },
)


def choose_law(law: str, shot: str) -> "type[Law]":
    return SHOTS.load(shot) if law == "predictive" else LAWS.load(law)
