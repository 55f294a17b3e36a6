"""Hidden folders in which files are made, so that none has its real name before it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_PREFIX = ".unfinished-"
_LOCK = ".lock"  # held while its maker lives


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A new draft, which goes with the block. Those that killed programs left there go first."""
    from filelock import FileLock

    for other in folder.glob(f"{_PREFIX}*/"):
        with suppress(OSError):  # its maker is at work, or it is another user's
            with FileLock(other / _LOCK, blocking=False):
                pass
            shutil.rmtree(other)
    with TemporaryDirectory(prefix=_PREFIX, dir=folder) as draft, FileLock(Path(draft, _LOCK)):
        yield Path(draft)


def is_draft(path: Path) -> bool:
    return path.name.startswith(_PREFIX) and path.is_dir()
