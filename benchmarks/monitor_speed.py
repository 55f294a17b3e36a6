"""A simulated 48 kHz channel as CSV on standard input: times real time, and memory.

The peer, in the same run, does nothing but parse the same text with numpy. Linux only.

python -m benchmarks.monitor_speed [--samples N]
"""

import argparse
import io
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
import soundfile

import cbr
from benchmarks.timing import print_header, print_row
from casebase.model import Attachment, Case, Evidence, RecordingFile
from cbr.simulate.vibration import simulate
from cbr.simulate.vibration_machine import SimulatedMachine

RATE = 48_000
STATES = ("healthy", "outer race", "inner race")
MACHINE = SimulatedMachine()
STRETCH_SECONDS = 10


def waveform(state, seconds, seed):
    return simulate(MACHINE, state, seconds=seconds, rate=RATE, seed=seed)


def build(path):
    cases = []
    for seed, state in enumerate(STATES * 15):
        soundfile.write(file := io.BytesIO(), waveform(state, 1, seed), RATE, "FLOAT", format="WAV")
        recording = RecordingFile(Attachment.from_bytes("case.wav", file.getvalue()))
        cases.append(Case(Evidence(recording, rpm=MACHINE.rpm, orders=MACHINE.orders), state))
    with cbr.open(path, create=True) as base:
        base.import_cases(cases, "simulated history")
        base.refresh()


def stretch(state, seed):
    samples = waveform(state, STRETCH_SECONDS, seed).tolist()
    return "".join(f"{value:.5f}\n" for value in samples).encode()


def megabytes(process, field):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e6


def streamed(path, stretches):
    """The monitor's CPU time from start to exit, its memory after each stretch, and its alerts."""
    command = [Path(sys.executable).with_name("cbr"), "monitor", path, "-", "--json"]
    core = {min(os.sched_getaffinity(0))}
    with TemporaryFile() as printed:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=printed,
            preexec_fn=lambda: os.sched_setaffinity(0, core),
        )
        memory = []
        with process.stdin as pipe:
            pipe.write(b"acceleration\n")
            for text in stretches:
                pipe.write(text)
                memory.append(megabytes(process, "VmRSS"))
            peak = megabytes(process, "VmHWM")
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        printed.seek(0)
        return usage.ru_utime + usage.ru_stime, memory, peak, list(map(json.loads, printed))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10_000_000)
    count = -(-parser.parse_args().samples // (STRETCH_SECONDS * RATE))
    states = ("healthy", "healthy", "outer race", "healthy")
    texts = [stretch(state, 100 + at) for at, state in enumerate(states)]
    stretches = [texts[at % len(texts)] for at in range(count)]
    with TemporaryDirectory() as folder:
        build(path := Path(folder, "plant.db"))
        seconds, memory, peak, lines = streamed(path, stretches)
    began = time.process_time()
    for text in stretches:
        np.loadtxt(text.splitlines())
    parsing, real = time.process_time() - began, count * STRETCH_SECONDS
    print_header("Samples", "CPU time", "Times real time", "Beside parsing alone", "Peak memory")
    print_row(
        [
            *(f"{real * RATE:,}", f"{seconds:.1f} s", f"{real / seconds:.1f}×"),
            *(f"{seconds / parsing:.1f}× as long", f"{peak:.0f} MB"),
        ]
    )
    print_header("Memory after a quarter", "Half", "Three quarters", "All")
    print_row(f"{memory[count * part // 4 - 1]:.0f} MB" for part in range(1, 5))
    names = {line["episode"]: line["diagnosis"] for line in lines}
    print_header("Faulty stretches", "Alerts", "Named rightly")
    print_row([stretches.count(texts[2]), len(names), list(names.values()).count(states[2])])


if __name__ == "__main__":
    main()
