"""A number with its noun."""


def counted(number: int, one: str, several: str | None = None) -> str:
    """Such as "1 case" or "1,200 cases". Give `several` where an s will not do: "rows were"."""
    return f"1 {one}" if number == 1 else f"{number:,} {several or one + 's'}"
