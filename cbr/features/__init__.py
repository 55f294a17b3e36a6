"""Evidence as named numbers."""
