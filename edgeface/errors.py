"""Errors whose message is written for the user."""


class EdgefaceError(Exception):
    """Something that the user can mend. The message is one line and names the cause."""


class PhotoError(EdgefaceError):
    """A photo that cannot be read or enrolled. A batch goes on past it."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def explain(error: Exception, work: str) -> str:
    """For a fault's message, from a thread that must outlive any error."""
    return str(error) if isinstance(error, EdgefaceError) else f"{work} failed: {error!r}."
