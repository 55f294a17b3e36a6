"""The published methods that users select by name."""
