"""Telling when a stream has left healthy running."""
