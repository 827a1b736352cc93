"""Errors whose message is written for the user."""


class EdgefaceError(Exception):
    """Something that the user can mend. The message is one line and names the cause.

    It fits every interface. Advice that only helps in a terminal goes in `cli_hint`.
    """

    def __init__(self, message: object, *, cli_hint: str = "") -> None:
        super().__init__(message)
        self.cli_hint = cli_hint

    def for_terminal(self) -> str:
        return f"{self} {self.cli_hint}".rstrip()


class PhotoError(EdgefaceError):
    """A photo that cannot be read or enrolled. A batch goes on past it."""

    def __init__(self, reason: str, message: str, *, cli_hint: str = "") -> None:
        super().__init__(message, cli_hint=cli_hint)
        self.reason = reason


class NotFoundError(EdgefaceError):
    """Nothing has that name or id, or it has been removed."""


class ConflictError(EdgefaceError):
    """The change would overwrite, or repeat, something that its maker has not seen."""


class NotAllowedError(EdgefaceError):
    """The administrator's role does not cover this."""


def explain(error: Exception, work: str) -> str:
    """For a fault's message, from a thread that must outlive any error."""
    if isinstance(error, EdgefaceError):
        return error.for_terminal()
    return f"{work} failed: {error!r}."
