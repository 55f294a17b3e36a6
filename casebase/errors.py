"""Errors that a user can mend. Front ends show their message, never a traceback."""

from collections.abc import Sequence


class InputError(ValueError):
    """Bad input. The message names the file, the row or column, and the mend."""


class NotFoundError(InputError):
    """No case, query or change has that number."""


class ConflictError(InputError):
    """Someone else changed the same thing first."""


class ChoiceError(InputError):
    """A table leaves open which of the `choices` is its diagnosis column, or its sheet."""

    def __init__(self, message: str, about: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.about, self.choices = about, list(choices)
