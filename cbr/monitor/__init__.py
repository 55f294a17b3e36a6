"""Watching a running machine: sources, windows, detectors and alerts."""
