"""A warning that is grave enough to keep an answer from being a `match`."""


class Doubt(str):
    """The features may mislead in a way that validation on the stored cases did not see."""
