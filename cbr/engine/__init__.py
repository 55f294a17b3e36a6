"""The engine: ties the stages to a case base."""
