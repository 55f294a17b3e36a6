"""From similar cases to an answer."""
