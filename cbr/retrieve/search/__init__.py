"""Exact nearest-case search on plain arrays. No imports here: numba loads only where used."""
