"""The names that users give to people, groups and doors."""

import re
import unicodedata

from edgeface.errors import EdgefaceError

MOST_NAME_CHARACTERS = 200
# Letters that people search for by their plain neighbours, and that Unicode does not take apart.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}
)
_LEFT_OUT = re.compile("[\u0300-\u036f'`\u2018\u2019\u02bc.]")


def clean_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name:
        raise EdgefaceError("A name cannot be empty.")
    if len(name) > MOST_NAME_CHARACTERS:
        raise EdgefaceError(f"A name may have at most {MOST_NAME_CHARACTERS} characters.")
    if not name.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise EdgefaceError(f"The name {name!a} holds a control character or is not valid text.")
    return name


def name_key(name: str) -> str:
    """Names that differ only in case or in how accents are encoded are one name."""
    return unicodedata.normalize("NFC", clean_name(name).casefold())


def search_key(text: str) -> str:
    """Without accents, apostrophes or hyphens, for searching and sorting."""
    plain = _LEFT_OUT.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN)
    return " ".join(re.split(r"[\s,\u2010-\u2015-]+", plain)).strip()
