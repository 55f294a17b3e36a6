"""Time and memory of reading a large case table, many series and long recordings."""

import argparse
import csv
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from casebase.fields import files_in
from casebase.model import Attachment, RecordingFile
from casebase.read import read_recording, read_series
from casebase.tables import CaseTable

RATE = 48_000
SECONDS = 600
SERIES = 500
Job = Callable[[Path], object]


def cases(path: Path) -> int:
    table = CaseTable(Attachment.from_path(path), files_in(path.parent), {})
    return sum(1 for _ in table.cases())


def rows_as_dicts(path: Path) -> int:
    with path.open(newline="") as file:
        return sum(1 for _ in csv.DictReader(file))


def recording(path: Path) -> object:
    return read_recording(RecordingFile(Attachment.from_path(path), sample_rate=RATE))


def series(path: Path) -> object:
    return [read_series(Attachment.from_path(path)) for _ in range(SERIES)]


def series_by_numpy(path: Path) -> object:
    return [np.loadtxt(path, delimiter=",", skiprows=1) for _ in range(SERIES)]


def measure(job: Job, path: Path) -> tuple[float, float]:
    start = time.process_time()
    job(path)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def compare(label: str, path: Path, ours: Job, peer: Job) -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        seconds, megabytes = fresh.submit(measure, ours, path).result()
        peer_seconds, _ = fresh.submit(measure, peer, path).result()
    print(
        f"{label}: {seconds:.2f} s of CPU, {seconds / peer_seconds:.1f}× {peer.__name__}; "
        f"peak {megabytes:.0f} MB",
        flush=True,
    )


def write_table(path: Path, header: list[str], lines: list[str], repeats: int) -> None:
    with path.open("w") as file:
        file.write(",".join(header) + "\n")
        for _ in range(repeats):
            file.writelines(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    thousands = parser.parse_args().rows // 1000
    random = np.random.default_rng(0)

    def numbers(rows: int, columns: int) -> list[str]:
        values = random.normal(size=(rows, columns))
        return [",".join(f"{value:.6g}" for value in row) + "\n" for row in values]

    with TemporaryDirectory() as folder:
        table, sound = Path(folder, "table.csv"), Path(folder, "sound.wav")
        lines = [f"fault {at % 20},{line}" for at, line in enumerate(numbers(1000, 32))]
        write_table(table, ["diagnosis", *(f"m{at}" for at in range(32))], lines, thousands)
        compare(f"{thousands * 1000:,} cases of 32 measurements", table, cases, rows_as_dicts)

        write_table(table, [f"s{at}" for at in range(52)], numbers(40, 52), 1)
        compare(f"{SERIES} series of 40 × 52", table, series, series_by_numpy)

        with soundfile.SoundFile(sound, "w", RATE, 2, "FLOAT") as file:
            for _ in range(SECONDS):
                file.write(random.normal(0, 0.1, (RATE, 2)))
        compare("Ten minutes at 48 kHz, stereo float WAV", sound, recording, soundfile.read)

        write_table(table, ["x"], numbers(RATE, 1), SECONDS)
        compare("Ten minutes at 48 kHz, one CSV column", table, recording, column_by_numpy)


def column_by_numpy(path: Path) -> object:
    return np.loadtxt(path, skiprows=1)


if __name__ == "__main__":
    main()
