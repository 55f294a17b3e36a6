"""A stream as the kind of evidence that the base's cases are."""
