"""The built-in methods. No other code is loaded here: a name may come from a stranger."""

from importlib import import_module

from casebase.errors import InputError
from cbr.retrieve.method import Method

DEFAULT = "learned"

# Imported on use: some need numba or minisom.
_HOMES = {
    "learned": ("cbr.retrieve.learned.method", "LearnedSimilarity"),
    "knn": ("cbr.retrieve.knn", "WeightedNeighbours"),
    "icarus": ("cbr.retrieve.methods.icarus", "Icarus"),
    "circuit": ("cbr.retrieve.methods.circuit", "Circuit"),
    "telemetry": ("cbr.retrieve.methods.telemetry", "Telemetry"),
    "robot-sound": ("cbr.retrieve.methods.robot_sound", "RobotSound"),
    "motor-art": ("cbr.retrieve.methods.motor", "MotorArt"),
    "motor-som": ("cbr.retrieve.methods.motor", "MotorSom"),
    "dtw": ("cbr.retrieve.methods.cycles", "TimeWarping"),
}
NAMES = tuple(_HOMES)


def method_named(name: str, **options: object) -> Method:
    if name not in _HOMES:
        raise InputError(
            f"There is no method called {name}. Choose from {', '.join(NAMES)}. A method of your"
            " own is loaded only by a command that names it, as MODULE:NAME or by its entry point,"
            " never by a base or the server."
        )
    module, attribute = _HOMES[name]
    method: Method = getattr(import_module(module), attribute)(**options)
    return method
