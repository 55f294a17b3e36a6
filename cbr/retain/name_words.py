"""What the words in the name of a fault or a repair do, once the glossary has spelt them out."""

import re

from casebase.glossary import Glossary


def stem(word: str) -> str:
    """The same for `track`, `tracks`, `tracked` and `tracking`."""
    short = re.sub(r"(?<=[a-z]{3})(ing|ed|e|es|(?<!s)s)$", "", word)
    return re.sub(r"(?<=[a-z]{2})([a-z])\1$", r"\1", short)


LISTED: set[str] = set()  # as they are spelt below


def _stems(words: str) -> frozenset[str]:
    LISTED.update(words.split())
    return frozenset(map(stem, words.split()))


FILLERS = _stems("the an of is was has been with due found unit assembly kit set")
# Say that something is wrong, and not what.
VAGUE = _stems("failed failure fault problem issue bad defect trouble gone")
# Two names that differ in one of these are two things, however alike their cases.
MARKS = _stems(
    "inner outer high low left right upper lower top bottom front rear inlet outlet input output"
    " suction discharge supply return inboard outboard internal external primary secondary main"
    " auxiliary open close shut short over under hot cold wet dry fast slow up down off no not non"
    " without positive negative horizontal vertical axial radial angular parallel static dynamic"
    " north south east west port starboard first second third head tail male female rich lean early"
    " late advanced slight light mild minor moderate medium major severe heavy small large partial"
    " tight ac dc de nde out upstream downstream raise increase decrease reverse extend retract"
    " clockwise anticlockwise counterclockwise overload"
)
PARTS = _stems(
    "accumulator actuator agitator alternator armature auger axle ball battery bearing belt blade"
    " board boiler bolt brake breaker brush bucket burner bushing button cage cam capacitor chain"
    " chiller chuck chute clamp clutch coil compressor condenser connector contactor controller"
    " conveyor cooler coupling cover crankshaft cylinder damper diaphragm die display door duct"
    " encoder engine evaporator exchanger fan filter fitting flange frame fuse gasket gauge gear"
    " gearbox generator guard header heater hinge hose housing impeller injector inverter key liner"
    " magnet manifold motor nozzle nut packing pad pin pinion pipe piston plug pulley pump race"
    " radiator rail regulator relay ring rod roller rope rotor screen screw seal sensor shaft"
    " solenoid spindle spring sprocket starter stator switch tank terminal thermostat tire"
    " transformer transmission transmitter trap tube turbine valve vane wheel winding wire"
)
MEDIA = _stems("air oil water coolant steam fuel gas refrigerant")
QUANTITIES = _stems("pressure flow level temperature voltage current speed position")
# Of each of these a name has one: an oil leak is no air leak.
KINDS = (PARTS, MEDIA, QUANTITIES)
CONDITIONS = _stems(
    "leak noise squeal grind knock rattle whine hum vibration frozen burnt smoke trip stop broken"
    " crack torn worn chafe damage dent bent loose stuck blocked dirty corrosion pitted slip"
    " misaligned unbalance mistracking tracking drift erratic intermittent weak missing burst blown"
    " cavitation stretched elongated bulged swollen scored degraded fatigue alarm"
)
ACTIONS = _stems(
    "replace repair remove install adjust tighten loosen clean clear inspect test refill overhaul"
    " rewind weld reset service lubrication alignment balance calibration torque drain bleed purge"
    " splice patch bypass shim machine sharpen straighten reprogram recharge reconnect monitor"
)
# These end the thing that was worked on, and start where it was.
PLACES = _stems("on at in into to from for")

# Ways to say what was done that the glossary must keep apart, as they differ in a symptom.
_DEEDS = {
    "change*": "replace",
    "new": "replace",
    "fit* new": "replace",
    "fitted new": "replace",
    "install* new": "replace",
    "reseal*": "replace seal on",
    "repack*": "replace packing on",
    "retrack*": "adjust tracking on",
    "tracked": "adjust tracking on",
    "retension*": "adjust tension on",
    "tensioned": "adjust tension on",
    "regrease*": "lubrication",
    "relube*": "lubrication",
}


def for_repairs(glossary: Glossary) -> Glossary:
    renamed = {k: "replace" if v == "change" else v for k, v in glossary.entries.items()}
    return Glossary(renamed | _DEEDS)
