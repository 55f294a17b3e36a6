"""What the name of a recording's feature says about it."""


def is_portable(name: str) -> bool:
    """Whether the feature means the same on another machine, sensor and speed."""
    return not name.startswith(("channel ", "channels "))


def is_fault_line(name: str) -> bool:
    """Whether a high value, in dB above the floor, means that a defect is ringing."""
    return name.startswith("envelope peak ")
