"""WAV, FLAC and the other formats of libsndfile."""

import io

import numpy as np

from casebase.decoding import parsing
from casebase.limits import check_samples
from casebase.read.signal import Signal

SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b"ID3")
_BLOCK_FRAMES = 4096


def read_audio(name: str, data: bytes) -> list[Signal]:
    import soundfile

    cut_off = False
    if data.startswith(b"RIFF") and (start := data.find(b"data", 12, 100_000) + 8) >= 8:
        promised = int.from_bytes(data[start - 4 : start], "little")
        # A program that writes to a pipe cannot know the length, and gives the greatest.
        cut_off = len(data) - start < promised < 0x7FFF0000
        if not promised and start <= len(
            data
        ):  # the recorder stopped before it filled in the length
            data = data[: start - 4] + (len(data) - start).to_bytes(4, "little") + data[start:]
            cut_off = True
    with parsing(name, "sound"), soundfile.SoundFile(io.BytesIO(data)) as file:
        check_samples(name, file.frames * file.channels)
        samples = np.empty((file.frames, file.channels), np.float32)
        done = 0
        try:
            while count := len(file.read(out=samples[done : done + _BLOCK_FRAMES])):
                done += count
        except soundfile.LibsndfileError:
            if not done:
                raise
        rate = file.samplerate
    warnings: tuple[str, ...] = ()
    if cut_off or done < len(samples):
        warnings = (f"{name} is cut off; it was read as far as it goes ({done / rate:.3g} s).",)
    return [
        Signal(str(at), channel, rate=rate, warnings=warnings)
        for at, channel in enumerate(samples[:done].T)
    ]
