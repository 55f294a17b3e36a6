"""Sound: WAV, FLAC, Ogg and the like by libsndfile, and what phones record by PyAV."""

import io
import re
from contextlib import suppress
from itertools import chain

import numpy as np

from casebase.decoding import parsing
from casebase.errors import InputError
from casebase.limits import check_samples
from casebase.read.signal import Signal, cut_off

SIGNATURES = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b".snd")
SUFFIXES = ("wav", "flac", "ogg", "opus", "aif", "aiff")
PHONE_SUFFIXES = ("mp3", "m4a", "aac", "amr", "3gp", "mp4", "mov", "webm", "wma", "caf")
# FFmpeg is told the container: left to guess, it also follows playlists to other files.
_CONTAINERS = {
    "mov": rb"\0.{3}(ftyp|moov)",
    "amr": rb"#!AMR",
    "matroska": rb"\x1aE\xdf\xa3",
    "asf": rb"0&\xb2u\x8ef",
    "avi": rb"RIFF.{4}AVI ",
    "caf": rb"caff\0",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "mp3": rb"\xff[\xe2\xe3\xf2-\xf5\xfa-\xfd]",
}
_LOSSLESS = re.compile(r"(?i)pcm_(?![am]u?law)|float|double|alac|flac")
# What libsndfile only logs. A program that writes to a pipe gives the greatest length.
_TOO_SHORT = re.compile(
    r"(?m)^ *(?:data|SSND|Data Size|riff) *: (\d+) \(should be (\d+)"
    r"|Calculated frame count|lacks an end"
)
_UNKNOWN_LENGTH = 0x7FFF0000
_OTHER = "another sound track"
_BLOCK_FRAMES = 4096
_PADDING_SECONDS = 0.25  # by which a codec's frames may differ from the stated length


class _Bytes(io.BytesIO):
    def seek(self, offset: int, whence: int = 0) -> int:
        """libsndfile may follow a damaged length past the start, and cannot take an exception."""
        return super().seek(offset if whence else max(offset, 0), whence)


def phone_container(data: bytes) -> str | None:
    start = 0
    if tag := re.match(rb"(?s)ID3[\2-\4]..(.{4})", data[:10]):
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(tag[1][::-1]))
    head = data[start : start + 16]
    found = (each for each, mark in _CONTAINERS.items() if re.match(mark, head, re.DOTALL))
    return next(found, "mp3" if tag and not head.startswith(SIGNATURES) else None)


def read_audio(name: str, data: bytes) -> list[Signal]:
    import soundfile

    finished = _with_true_length(data)
    with parsing(name, "sound"), soundfile.SoundFile(_Bytes(finished)) as file:
        check_samples(name, file.frames * file.channels)
        samples = np.empty((file.frames, file.channels), np.float32)
        done = 0
        try:
            while count := len(file.read(out=samples[done : done + _BLOCK_FRAMES])):
                done += count
        except soundfile.LibsndfileError:
            if not done:
                raise
        logged = _TOO_SHORT.findall(file.extra_info)
        short = any(not said or int(there) < int(said) < _UNKNOWN_LENGTH for said, there in logged)
        whole = finished is data and done == len(samples) and not short
        return _signals(name, samples[:done].T, file.samplerate, file.subtype, whole)


def _with_true_length(data: bytes) -> bytes:
    """A recorder that is switched off leaves a WAV file's length at 0, or at its last update."""
    at = 12
    while data.startswith((b"RIFF", b"RF64")) and at + 8 <= len(data):
        is_data = data[at : at + 4] == b"data"
        field = slice(28, 36) if is_data and data.startswith(b"RF64") else slice(at + 4, at + 8)
        size, start = int.from_bytes(data[field], "little"), at + 8
        at = start + size + size % 2
        if is_data:
            follows = re.search(
                rb"^.?([A-Za-z_][\w ]{3}...\0|TAG|ID3)", data[at - 1 : at + 8], re.S
            )
            if follows or len(data) - at < 64 or not data[at:].strip(b"\0"):
                break
            length = (len(data) - start).to_bytes(field.stop - field.start, "little")
            return data[: field.start] + length + data[field.stop :]
    return data


def read_phone(name: str, data: bytes) -> list[Signal]:
    try:
        import av
    except ImportError:
        raise InputError(
            f"{name} is compressed sound or a video, which needs the extra 'phone': pip install "
            '"cbr-diagnosis[phone]". Or save it as WAV.'
        ) from None

    container = phone_container(data) or "mp3"
    try:
        file = av.open(io.BytesIO(data), "r", container, metadata_errors="replace")
    except (av.FFmpegError, OSError, ValueError):
        raise InputError(
            f"{name} is a video or sound file that is cut off or damaged. Copy it from the phone "
            "again, after the recording has been stopped."
        ) from None
    with parsing(name, "sound"), file:
        if not (tracks := file.streams.audio):
            raise InputError(f"{name} is a video without sound. Record again with the microphone.")
        track, as_floats = tracks[0], av.AudioResampler("fltp")
        blocks: list[np.ndarray] = []
        size, whole = 0, False
        with suppress(av.FFmpegError):
            for packet in file.demux(track):
                if packet.is_corrupt:
                    break
                for frame in chain.from_iterable(map(as_floats.resample, packet.decode())):
                    blocks.append(frame.to_ndarray())
                    rate, size = frame.sample_rate, size + blocks[-1].size
                check_samples(name, size)
            else:
                whole = True
        samples = np.concatenate(blocks, axis=1)
        # A bare stream states no length. FFmpeg only estimates one, from the first frames.
        if container not in ("aac", "amr", "mp3") or re.search(rb"Xing|Info\0", data[:100_000]):
            own = track.duration and track.time_base and track.duration * track.time_base
            seconds = own or (file.duration or 0) / av.time_base
            whole &= samples.shape[1] / rate > seconds - _PADDING_SECONDS
        others = [Signal(f"track {t.index}", np.zeros(0), unusable=_OTHER) for t in tracks[1:]]
        return _signals(name, samples, rate, track.codec_context.name, whole) + others


def _signals(name: str, channels: np.ndarray, rate: int, codec: str, whole: bool) -> list[Signal]:
    warnings: tuple[str, ...] = () if whole else cut_off(name)
    if not _LOSSLESS.match(codec):
        warnings += (
            f"{name} is lossy sound, which drops faint and high tones and smears impacts: early "
            "bearing damage may not show. A phone also evens out loudness and barely hears below "
            "100 Hz, so do not trust levels or the lines at shaft speed. Record as WAV if you can.",
        )
    return [Signal(str(at), each, rate=rate, warnings=warnings) for at, each in enumerate(channels)]
