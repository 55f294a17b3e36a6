"""Recordings and series, from the bytes of the files that instruments write."""

from casebase.read.describe import Entry, describe_file
from casebase.read.recording import read_recording
from casebase.read.series import read_series

__all__ = ["Entry", "describe_file", "read_recording", "read_series"]
