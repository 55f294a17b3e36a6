"""The facts of a machine that make sense only together, and so move, merge and clash as one."""

from casebase.names import BEARING_ORDERS, GEOMETRY

TOGETHER = (
    ("bearing", *BEARING_ORDERS, *GEOMETRY),
    ("alarm", "trip"),
    ("vanes", "blades", "order_vane_pass"),
    ("gear_teeth", "order_gear_mesh"),
    ("rotor_bars", "order_rotor_bar"),
    ("pulley_diameter", "belt_length", "order_belt"),
)


def group_of(fact: str) -> tuple[str, ...]:
    return next((group for group in TOGETHER if fact in group), (fact,))
