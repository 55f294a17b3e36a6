"""Recordings and series, from the bytes of the files that instruments write."""

from casebase.read.describe import ChannelSummary, describe_file
from casebase.read.recording import read_recording
from casebase.read.series import read_series

__all__ = ["ChannelSummary", "describe_file", "read_recording", "read_series"]
