"""Opens the data folder for commands that need no models."""

from argparse import Namespace
from contextlib import closing

from edgeface.config import load_config
from edgeface.store.database import Database


def open_database(args: Namespace) -> closing[Database]:
    return closing(Database(load_config(args.config).data_dir))
