"""Timestamped logs, cut into cases."""
