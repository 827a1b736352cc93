"""A network camera's address and login, kept apart so that no message shows the password."""

from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from edgeface.config import CameraConfig
from edgeface.config.file import read_secret
from edgeface.errors import EdgefaceError

_USE_THE_FILE = "Give the login as username and password_file in [camera]."


@dataclass(frozen=True)
class Address:
    """Where a network camera is, and how to log in to it."""

    name: str  # For messages. Some cameras take their password in the path, so it has none.
    url: str = field(repr=False)  # Without the login.
    login: tuple[str, str] | None = field(repr=False)

    @classmethod
    def of(cls, source: str, config: CameraConfig) -> "Address":
        try:
            parts = urlsplit(source)
            is_sound = bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound:
            advice = f" A password with #, / or ? breaks it. {_USE_THE_FILE}" * ("@" in source)
            raise EdgefaceError(f"The camera's address is not like rtsp://host:554/path.{advice}")
        host = parts.netloc.rpartition("@")[2]
        # With a later @, what passes for the host may be the start of a login.
        name = f"{parts.scheme}://" + ("…" if source.count("@") > parts.netloc.count("@") else host)
        username = config.username or unquote(parts.username or "")
        password = unquote(parts.password or "")
        if config.password_file:
            password = read_secret(config.password_file)
            if not username:
                raise EdgefaceError("[camera] has a password_file, so it needs a username.")
        login = (username, password) if username else None
        return cls(name, parts._replace(netloc=host).geturl(), login)

    @property
    def url_with_login(self) -> str:
        if self.login is None:
            return self.url
        username, password = (quote(part, safe="") for part in self.login)
        return self.url.replace("://", f"://{username}:{password}@", 1)

    def error(self, what: str) -> EdgefaceError:
        return EdgefaceError(f"The camera {self.name} {what}")

    def refusal(self, status: int) -> EdgefaceError:
        """For the status codes that RTSP and HTTP share."""
        if status in (401, 403):
            what = "refuses the user name or the password" if self.login else "wants a login"
            return self.error(f"{what}. {_USE_THE_FILE}")
        if status == 404:
            return self.error("has nothing at that path. Its manual gives the right one.")
        return self.error(f"answers with status {status}. It may be busy with other viewers.")

    def unreachable(self, cause: str) -> EdgefaceError:
        return self.error(f"cannot be reached ({cause}). Check its address, power and network.")
