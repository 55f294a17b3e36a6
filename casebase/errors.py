"""Errors that a user can mend. Front ends show their message, never a traceback."""


class InputError(ValueError):
    """Bad input. The message names the file, the row or column, and the mend."""


class NotFoundError(InputError):
    """No case, query or change has that number."""


class ConflictError(InputError):
    """Someone else changed the same thing first."""
