"""Simulated files in each format that the readers take."""

import io
from pathlib import Path

import av
import h5py
import numpy as np
import openpyxl
import soundfile
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat

from casebase.model import Attachment, RecordingFile
from casebase.read import describe_file, read_recording

FILES = Path(__file__).parent / "files"
G = 9.80665


def wave(times):
    return np.sin(2 * np.pi * 31 * times) + 0.3 * np.sin(2 * np.pi * 87.3 * times)


def attached(data, name="file"):
    return (
        Attachment.from_path(FILES / data)
        if type(data) is str
        else Attachment.from_bytes(name, data)
    )


def read(data, name="file", **details):
    """Of bytes, or of the name of one of the `FILES`."""
    return read_recording(RecordingFile(attached(data, name), **details))


def described(data):
    return [(e.channel, e.samples, e.sample_rate) for e in describe_file(attached(data))]


def saved(write, *arguments, **keywords):
    write(stream := io.BytesIO(), *arguments, **keywords)
    return stream.getvalue()


def csv(header, *columns, separator=",", decimal="."):
    rows = (separator.join(f"{v:.9f}" for v in row) for row in np.column_stack(columns))
    return (header + "\n".join(rows).replace(".", decimal) + "\n").encode()


def xlsx(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    return saved(book.save)


def mat(**variables):
    return saved(savemat, variables)


def hdf5(attributes=(), **arrays):
    """`attributes` by the array's name, or "/"."""
    with h5py.File(stream := io.BytesIO(), "w") as file:
        file.update(arrays)
        for path in attributes:
            file[path].attrs.update(attributes[path])
    return stream.getvalue()


def tdms(*segments):
    """Each maps a channel's name to its values, or to those and its properties."""
    with TdmsWriter(stream := io.BytesIO()) as writer:
        for segment in segments:
            pairs = {n: each if type(each) is tuple else (each, {}) for n, each in segment.items()}
            writer.write_segment([ChannelObject("rig", n, *each) for n, each in pairs.items()])
    return stream.getvalue()


def uff(values, step=0.0, times=None, unit="s", start=0.0, node=1, y="g", binary=False, kind=17):
    numbers = values if times is None else np.column_stack([times, values]).ravel()
    head = (
        f"    -1\n    58{f'b     1     2          11{4 * len(numbers):12}' * binary}\n"
        f"acc {node}\nNONE\n01-Mar-25 10:00:00\nNONE\nNONE\n"
        f"    1         0    0         0 NONE      {node:10}   3 NONE               0   0\n"
        f"         2{len(values):10}{times is None:10}{start:13.5E}{step:13.5E}  0.00000E+00\n"
        f"{kind:10}    0    0    0 Time                 {unit:20}\n"
        f"        12    0    0    0 Acceleration         {y:20}\n"
        + "         0    0    0    0 NONE                 NONE\n"
        * 2
    )
    lines = (
        "".join(f"{v:13.5E}" for v in numbers[at : at + 6]) for at in range(0, len(numbers), 6)
    )
    body = numbers.astype("<f4").tobytes() if binary else ("\n".join(lines) + "\n").encode()
    return head.encode("latin-1") + body + b"    -1\n"


def lvm(*segments, x_column=True):
    """Each is its times, its values, and the header lines in which it differs."""
    text = (
        "LabVIEW Measurement\t\nSeparator\tTab\nDecimal_Separator\t.\n"
        f"X_Columns\t{'One' if x_column else 'No'}\n***End_of_Header***\t\n"
    )
    for times, values, own in segments:
        head = {"Channels": 1, "Samples": len(values), "Y_Unit_Label": "g", "X_Dimension": "Time"}
        head |= {"X0": f"{times[0]:.9E}", "Delta_X": f"{times[1] - times[0]:.9E}"} | own
        text += "\t\n" + "".join(f"{key}\t{value}\t\n" for key, value in head.items())
        text += "***End_of_Header***\t\t\nX_Value\tacc\tComment\n"
        text += "".join(
            f"{f'{t:.7f}' * x_column}\t{v:.6f}\n" for t, v in zip(times, values, strict=True)
        )
    return text.encode()


def sound(samples, format="WAV", subtype=None, rate=8000, **options):
    return saved(soundfile.write, samples, rate, subtype, format=format, **options)


def phone(samples, container, codec, rate=16_000, **options):
    with av.open(stream := io.BytesIO(), "w", container, options=options) as file:
        track = file.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32([samples]), format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*track.encode(frame), *track.encode(None)])
    return stream.getvalue()
