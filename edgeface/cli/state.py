"""Opens the data folder for commands that need no models, and reads their lists."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager

from edgeface.admin.actor import system_user
from edgeface.admin.repair import open_database
from edgeface.admin.service import Admin
from edgeface.config import load_config


@contextmanager
def open_admin(args: Namespace) -> Iterator[Admin]:
    """It has the config and the database, and acts for whoever typed the command."""
    config = load_config(args.config)
    with closing(open_database(config)) as database:
        yield Admin(config, database, system_user("cli"))


def is_none(text: str) -> bool:
    """The word that clears a setting."""
    return text.strip().casefold() == "none"


def split_list(text: str) -> list[str]:
    return [] if is_none(text) else [word.strip() for word in text.split(",")]
