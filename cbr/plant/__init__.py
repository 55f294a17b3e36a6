"""A plant: its machines, and their condition over time."""
