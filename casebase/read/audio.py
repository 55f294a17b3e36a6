"""Sound: WAV, FLAC, Ogg and the like by libsndfile, and what phones record by PyAV."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from casebase.decoding import parsing
from casebase.errors import InputError
from casebase.limits import check_samples
from casebase.read.signal import Signal, cut_off

Take = list[Signal]  # the channels of one unbroken recording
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
# How a file begins, which recurs where several were joined end to end.
_STARTS = (
    *(rb"(RIFF|RF64).{4}WAVE", rb"FORM.{4}AIF[FC]", rb'fLaC.\0\0"', rb"OggS\x00\x02"),
    *(rb"\0\0\0.ftyp", rb"#!AMR", rb"\x1aE\xdf\xa3.{1,8}B\x86"),
)
_SHORTEST_FILE = 500  # bytes; the streams of one Ogg file begin closer together
_SILENT, _SILENT_SAMPLES = 0.01, 256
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
    return _captures(name, data, _read_sound)


def read_phone(name: str, data: bytes) -> list[Signal]:
    return _captures(name, data, _read_compressed)


def _captures(name: str, data: bytes, read: Callable[[str, bytes], list[Take]]) -> list[Signal]:
    """The libraries read only the first of files that were joined, or all of them as one."""
    start = next((each for each in _STARTS if re.match(each, data, re.DOTALL)), None)
    places = [found.start() for found in re.finditer(start, data, re.DOTALL)] if start else []
    cuts = [at for before, at in pairwise(places) if at - before > _SHORTEST_FILE]
    takes: list[Take] = []
    for first, end in pairwise([0, *cuts, len(data)]):
        takes += read(name, data[first:end])
        check_samples(name, sum(len(each.samples) for take in takes for each in take))
    numbered = enumerate(takes, 1 if takes[1:] else 0)
    return [replace(each, capture=number) for number, take in numbered for each in take]


def _read_sound(name: str, data: bytes) -> list[Take]:
    import soundfile

    finished = _with_true_length(data)
    with parsing(name, "sound"), soundfile.SoundFile(stream := _Bytes(finished)) as file:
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
        flaws: tuple[str, ...] = ()
        if re.search(r"(?i)\bhole\b|skipped|resync", file.extra_info):
            flaws = _damaged(name)
        elif finished is not data:
            flaws = (f"{name} is longer than its header says, as when a recorder is cut off.",)
        elif short:
            flaws = cut_off(name)
        elif done < len(samples):
            flaws = _stopped(name, stream.tell(), data)
        return [_take(name, samples[:done].T, file.samplerate, file.subtype, flaws)]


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


def _read_compressed(name: str, data: bytes) -> list[Take]:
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
        track, frames, reached, size = tracks[0], [], 0, 0
        failed = went_on = False
        try:
            for packet in file.demux(track):
                try:
                    decoded = None if packet.is_corrupt else packet.decode()
                except av.FFmpegError:
                    decoded = None
                failed |= decoded is None
                went_on |= failed and bool(decoded and packet.size)
                frames += decoded or []
                size += sum(each.samples * track.channels for each in decoded or [])
                check_samples(name, size)
                reached = max(reached, (packet.pos or 0) + packet.size)
        except av.FFmpegError:
            failed = True
        # A bare stream states no length. FFmpeg only estimates one, from the first frames.
        if container not in ("aac", "amr", "mp3") or re.search(rb"Xing|Info\0", data[:100_000]):
            own = track.duration and track.time_base and track.duration * track.time_base
            seconds = own or (file.duration or 0) / av.time_base
            failed |= sum(f.samples / f.sample_rate for f in frames) < seconds - _PADDING_SECONDS
        warnings = _damaged(name) if went_on else _stopped(name, reached, data) if failed else ()
        if tracks[1:]:
            warnings += (f"{name} has {len(tracks)} sound tracks; only the first was read.",)
        takes = []
        for (rate, _), alike in groupby(frames, lambda each: (each.sample_rate, each.layout.name)):
            as_floats = av.AudioResampler("fltp").resample
            samples = np.hstack([part.to_ndarray() for each in alike for part in as_floats(each)])
            takes.append(_take(name, samples, rate, track.codec_context.name, warnings))
        if not takes:
            raise EOFError
        return takes


def _damaged(name: str) -> tuple[str, ...]:
    return (f"{name} is damaged partway; what could be read of it was joined. Copy it again.",)


def _stopped(name: str, reached: int, data: bytes) -> tuple[str, ...]:
    """A file that was cut off is read to nearly its last byte."""
    return cut_off(name) if reached > 0.8 * len(data) else _damaged(name)


def _take(
    name: str, channels: np.ndarray, rate: int, codec: str, warnings: tuple[str, ...]
) -> Take:
    if (at := _silence(channels)) is not None:
        warnings += (
            f"{name} falls silent at {at / rate:.2f} s, as after a dropout or where recordings were"
            " joined. It was read as one; if it is several, give each a file.",
        )
    if not _LOSSLESS.match(codec):
        warnings += (
            f"{name} is lossy sound, which drops faint and high tones and smears impacts: early "
            "bearing damage may not show. A phone also evens out loudness and barely hears below "
            "100 Hz, so do not trust levels or the lines at shaft speed. Record as WAV if you can.",
        )
    return [Signal(str(at), each, rate=rate, warnings=warnings) for at, each in enumerate(channels)]


def _silence(channels: np.ndarray) -> int | None:
    """Where steady sound stops and goes on. Each AAC or MP3 stream begins with such a silence."""
    blocks = channels[0, : channels.shape[1] // _SILENT_SAMPLES * _SILENT_SAMPLES]
    levels = np.ptp(blocks.reshape(-1, _SILENT_SAMPLES), axis=1)
    if len(levels) < 10:
        return None
    silent = levels < _SILENT * np.quantile(levels, 0.2)
    stops = np.flatnonzero(silent[1:] & ~silent[:-1]) + 1
    return int(stops[0]) * _SILENT_SAMPLES if len(stops) and not silent[stops[0] :].all() else None
