"""A recording of any format as sound that a browser plays."""

import io
import wave

import numpy as np

from casebase.model import RecordingFile
from casebase.read import read_recording

LONGEST_SECONDS = 30
SLOWEST, FASTEST = 8_000, 48_000  # samples a second


def playable(file: RecordingFile) -> bytes:
    """The first live channel as a WAV file, at its true pitch and an even loudness."""
    recording = read_recording(file)
    live = int(np.isfinite(recording.samples[0]).argmax())
    samples = recording.samples[: int(LONGEST_SECONDS * recording.rate), live].astype(float)
    samples -= samples.mean()
    rate = int(np.clip(round(recording.rate), SLOWEST, FASTEST))
    if rate != round(recording.rate):
        count = max(round(len(samples) * rate / recording.rate), 2)
        samples = np.fft.irfft(np.fft.rfft(samples), count)
    samples *= 0.8 * 2**15 / (np.abs(samples).max() or 1)
    with wave.open(content := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes(samples.astype(np.int16).tobytes())
    return content.getvalue()
