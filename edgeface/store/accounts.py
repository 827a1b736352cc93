"""Administrators and API keys, which the whole site shares."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from edgeface.store.table import Table
from edgeface.store.thing import Stricter, Thing

FIRST_ADMINISTRATOR = "admin"  # Whoever logs in, or sets a password, without giving a name.

Role = Literal["everything", "people"]


class Account(Thing, frozen=True):
    """Something that may administer the site."""

    STRICTER: ClassVar[Mapping[str, Stricter]] = {
        "removed": any,
        "role": lambda roles: "people" if "people" in roles else "everything",
    }
    SECRETS = ("secret_hash",)

    role: Role = "people"
    secret_hash: str = ""
    created: str = ""


class Administrator(Account, frozen=True):
    """Someone who logs in. The hash is their password's scrypt."""

    KIND = "administrator"


class ApiKey(Account, frozen=True):
    """A program's token. It is long and random, so the hash is plain SHA-256."""

    KIND = "key"


class Administrators(Table[Administrator]):
    """The site's administrators."""

    kind = Administrator
    TABLE = "administrators"
    MISSING = 'There is no administrator "{}".'


class ApiKeys(Table[ApiKey]):
    """The site's API keys."""

    kind = ApiKey
    TABLE = "api_keys"
    MISSING = 'There is no API key "{}".'
