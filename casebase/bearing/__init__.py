"""Rolling bearings: their fault frequencies, from geometry or from a part number."""

from casebase.bearing.estimate import estimated_orders
from casebase.bearing.orders import bearing_orders, check_orders

__all__ = ["bearing_orders", "check_orders", "estimated_orders"]
