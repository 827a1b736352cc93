"""What the kiosk says, in the site's language and the owner's words."""

import re
from pathlib import Path

from edgeface.config import WebConfig, read_toml
from edgeface.errors import EdgefaceError

_SHIPPED = Path(__file__).with_name("languages")
_LONGEST = 2000
_LANGUAGE = re.compile(r"([a-z]{2,3})(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?", re.IGNORECASE)
_FIELD = re.compile(r"\{([^{}]*)\}")
_NAME_WITH_ITS_COMMA = re.compile(r",\s*\{name\}|\{name\}[,:]?")


class Texts:
    """Checked when it is made, so that a slip stops the start and never the page."""

    def __init__(self, web: WebConfig) -> None:
        english = read_toml(_SHIPPED / "en.toml")
        own = read_toml(web.texts_file) if web.texts_file else {}
        for key, text in own.items():
            if problem := _problem(key, text, english):
                raise EdgefaceError(f"{web.texts_file}: {key} {problem}.")
        self.language = str(own.get("language") or web.language).replace("_", "-")
        tag = _LANGUAGE.fullmatch(self.language)
        if tag is None:
            raise EdgefaceError(f'The language "{self.language}" is not a tag like de or pt-BR.')
        shipped = _SHIPPED / f"{tag[1].lower()}.toml"
        if not (shipped.exists() or own):
            languages = ", ".join(sorted(path.stem for path in _SHIPPED.iterdir()))
            raise EdgefaceError(
                f'The kiosk speaks {languages}. For "{self.language}", set web.texts_file.'
            )
        self._texts: dict[str, str] = (
            english | (read_toml(shipped) if shipped.exists() else {}) | own
        )

    def __contains__(self, key: str) -> bool:
        return key in self._texts

    def say(self, key: str, name: str | None = None, **fields: object) -> str:
        """Where the name is not known, the text does without it."""
        text = self._texts[key] if name else _NAME_WITH_ITS_COMMA.sub("", self._texts[key])
        values = fields | {"name": name}
        return _FIELD.sub(lambda field: str(values[field[1]]), text).strip()


def _problem(key: str, text: object, english: dict[str, str]) -> str | None:
    if key not in english:
        return f"is not one of: {', '.join(english)}"
    if not isinstance(text, str) or len(text) > _LONGEST:
        return f"must be text of at most {_LONGEST} characters"
    allowed = sorted({"name", *_FIELD.findall(english[key])})
    for field in _FIELD.findall(text):
        if field not in allowed:
            return f"has {{{field}}}, but may only hold {{{'}, {'.join(allowed)}}}"
    return None
