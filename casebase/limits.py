"""How much input is accepted. Each limit lies well above real use."""

from casebase.errors import InputError

MAX_FILE_BYTES = 500_000_000  # a recording or series; it is stored as one SQLite value
MAX_TABLE_BYTES = 2_000_000_000
MAX_SAMPLES = 120_000_000  # over all channels: ten minutes of four channels at 48 kHz
MIN_SAMPLES = 256  # per channel
MAX_LINES = 2_000_000  # of a spectrum; collectors give 400 to 102,400
MIN_LINES = 50
MAX_CHANNELS = 64
MIN_SAMPLE_RATE = 2.0
MAX_SAMPLE_RATE = 1e9
MAX_COLUMNS = 5_000
MAX_SHEET_CELLS = 50_000_000
MAX_CELL_CHARACTERS = 2_000_000
MAX_BEARINGS = 50_000  # in one import; each query loads the catalogue
MAX_CODES = 100_000  # in one case


def check_limit(where: str, count: int, limit: int, things: str, mend: str) -> None:
    if count > limit:
        raise InputError(f"{where} has {count:,} {things}; the limit is {limit:,}. {mend}")


def check_size(name: str, size: int, limit: int = MAX_FILE_BYTES) -> None:
    if not size:
        raise InputError(f"{name} is empty. Save or copy it again.")
    check_limit(name, size, limit, "bytes", "Split it into smaller files.")


def check_samples(name: str, count: int) -> None:
    check_limit(name, count, MAX_SAMPLES, "samples", "Save a shorter part, or fewer channels.")


def check_columns(name: str, count: int) -> None:
    check_limit(name, count, MAX_COLUMNS, "columns", "Leave out those that are not needed.")
