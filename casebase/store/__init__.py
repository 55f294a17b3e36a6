"""The case base file: one SQLite database, with a module per group of tables."""

import sys
from importlib import import_module

# Where pandas is installed, sqlite-utils loads it, which would double our time to start.
if "pandas" not in sys.modules:
    sys.modules["pandas"] = None  # type: ignore[assignment]
    try:
        import_module("sqlite_utils")
    finally:
        del sys.modules["pandas"]
